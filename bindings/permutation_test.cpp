// permutation_test.hpp.
#include "popgeom/permutation_test.hpp"

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_permutation_test(nb::module_& module) {
  Class<PermutationOptions>(module, "PermutationOptions")
      .def(nb::init<>())
      .def_rw("seed", &PermutationOptions::seed)
      .def_rw("permutations", &PermutationOptions::permutations)
      .def("set_blocks", set_blocks<PermutationOptions>);
  Class<PermutationTest>(module, "PermutationTest")
      .def_ro("statistic", &PermutationTest::statistic)
      .def_ro("p", &PermutationTest::p)
      .def_ro("dependence", &PermutationTest::dependence)
      .def_ro("shuffled_statistics", &PermutationTest::shuffled_statistics)
      .def_ro("options", &PermutationTest::options);
  module.def("permutation_test", &permutation_test, ReleaseGil());
}

const Registration kPermutationTest("permutation_test", bind_permutation_test);

}  // namespace
}  // namespace popgeom::bindings

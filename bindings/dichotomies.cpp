// dichotomies.hpp.
#include "popgeom/dichotomies.hpp"

#include <nanobind/stl/pair.h>

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_dichotomies(nb::module_& module) {
  Class<DichotomyOptions>(module, "DichotomyOptions")
      .def(nb::init<>())
      .def_rw("seed", &DichotomyOptions::seed)
      .def_rw("kappa", &DichotomyOptions::kappa)
      .def_rw("precision", &DichotomyOptions::precision);
  Class<Dichotomy>(module, "Dichotomy")
      .def_ro("positive", &Dichotomy::positive)
      .def_ro("negative", &Dichotomy::negative)
      .def_ro("capacity", &Dichotomy::capacity)
      .def_ro("capacity_mc_se", &Dichotomy::capacity_mc_se)
      .def_ro("critical_dimension", &Dichotomy::critical_dimension)
      .def_ro("separable", &Dichotomy::separable)
      .def_ro("capacity_upper_bound", &Dichotomy::capacity_upper_bound)
      .def_ro("draws", &Dichotomy::draws);
  Class<DichotomyResult>(module, "DichotomyResult")
      .def_ro("dichotomies", &DichotomyResult::dichotomies)
      .def_ro("options", &DichotomyResult::options);
  module.def("each_against_rest", &each_against_rest, ReleaseGil());
  module.def("every_pair", &every_pair, ReleaseGil());
  module.def("dichotomy_capacity", &dichotomy_capacity, ReleaseGil());
}

const Registration kDichotomies("dichotomies", bind_dichotomies);

}  // namespace
}  // namespace popgeom::bindings

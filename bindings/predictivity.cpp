// predictivity.hpp.
#include "popgeom/predictivity.hpp"

#include <nanobind/stl/pair.h>

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_predictivity(nb::module_& module) {
  nb::enum_<Regression>(module, "Regression")
      .value("ridge", Regression::kRidge)
      .value("pls", Regression::kPls);
  Class<PredictivityOptions>(module, "PredictivityOptions")
      .def(nb::init<>())
      .def_rw("seed", &PredictivityOptions::seed)
      .def_rw("method", &PredictivityOptions::method)
      .def_rw("folds", &PredictivityOptions::folds)
      .def_rw("components", &PredictivityOptions::components)
      .def("set_blocks", set_blocks<PredictivityOptions>)
      .def("set_folds", [](PredictivityOptions& options, std::vector<Index> folds) {
        options.fold_of_row = std::move(folds);
      });
  Class<Responses>(module, "Responses")
      .def(
          "__init__",
          [](Responses* responses, const MatrixArg& values, Index repeats, std::uint64_t seed,
             const Job& job) { new (responses) Responses(view_of(values), repeats, seed, job); },
          ReleaseGil());
  Class<Predictivity>(module, "Predictivity")
      .def_ro("r", &Predictivity::r)
      .def_ro("r_se", &Predictivity::r_se)
      .def_ro("per_unit", &Predictivity::per_unit)
      .def_ro("ceiling", &Predictivity::ceiling)
      .def_ro("ceiling_per_unit", &Predictivity::ceiling_per_unit)
      .def_ro("score", &Predictivity::score)
      .def_prop_ro("predictions", matrix_getter(&Predictivity::predictions))
      .def_ro("fold_of_row", &Predictivity::fold_of_row)
      .def_ro("r_by_fold", &Predictivity::r_by_fold)
      .def_ro("penalties", &Predictivity::penalties)
      .def_ro("options", &Predictivity::options);
  module.def("predictivity", &predictivity, ReleaseGil());
  module.def("predictivity_findings", &predictivity_findings);
}

const Registration kPredictivity("predictivity", bind_predictivity);

}  // namespace
}  // namespace popgeom::bindings

// analysis.hpp.
#include "popgeom/analysis.hpp"

#include "bindings.hpp"

namespace popgeom::bindings {

void bind_analysis(nb::module_& module) {
  nb::class_<Representation>(module, "Representation")
      .def(nb::init<std::string, Population, Classes>());
  nb::class_<AnalysisOptions>(module, "AnalysisOptions")
      .def(nb::init<>())
      .def_rw("seed", &AnalysisOptions::seed)
      .def_rw("samples_per_class", &AnalysisOptions::samples_per_class)
      .def_rw("shuffled", &AnalysisOptions::shuffled)
      .def_rw("precision", &AnalysisOptions::precision)
      .def_rw("kappa", &AnalysisOptions::kappa)
      .def_rw("draws", &AnalysisOptions::draws)
      .def_rw("rank", &AnalysisOptions::rank);
  nb::class_<Estimates>(module, "Estimates")
      .def_ro("capacity", &Estimates::capacity)
      .def_ro("mean_field", &Estimates::mean_field);
  nb::class_<Change>(module, "Change")
      .def_ro("capacity", &Change::capacity)
      .def_ro("capacity_mc_se", &Change::capacity_mc_se)
      .def_ro("mean_field_capacity", &Change::mean_field_capacity)
      .def_ro("mean_field_capacity_mc_se", &Change::mean_field_capacity_mc_se)
      .def_ro("radius", &Change::radius)
      .def_ro("radius_mc_se", &Change::radius_mc_se)
      .def_ro("dimension", &Change::dimension)
      .def_ro("dimension_mc_se", &Change::dimension_mc_se)
      .def_ro("due_to_radius", &Change::due_to_radius)
      .def_ro("due_to_dimension", &Change::due_to_dimension)
      .def_ro("due_to_correlation", &Change::due_to_correlation);
  nb::class_<RepresentationResult, Estimates>(module, "RepresentationResult")
      .def_ro("name", &RepresentationResult::name)
      .def_ro("samples", &RepresentationResult::samples)
      .def_ro("features", &RepresentationResult::features)
      .def_ro("shuffled", &RepresentationResult::shuffled)
      .def_ro("change", &RepresentationResult::change);
  nb::class_<AnalysisResult>(module, "AnalysisResult")
      .def_ro("representations", &AnalysisResult::representations)
      .def_ro("samples_per_class", &AnalysisResult::samples_per_class)
      .def_ro("samples_per_class_available", &AnalysisResult::samples_per_class_available)
      .def_ro("subsets", &AnalysisResult::subsets)
      .def_ro("options", &AnalysisResult::options);
  module.def("analyze", &analyze, ReleaseGil());
}

}  // namespace popgeom::bindings

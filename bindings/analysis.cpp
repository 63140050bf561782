// analysis.hpp.
#include "popgeom/analysis.hpp"

#include <nanobind/stl/pair.h>

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_analysis(nb::module_& module) {
  Class<AnalysisOptions, EstimatorOptions>(module, "AnalysisOptions")
      .def(nb::init<>())
      .def_rw("ordered", &AnalysisOptions::ordered)
      .def_rw("shuffled", &AnalysisOptions::shuffled);
  Class<Change>(module, "Change")
      .def_ro("capacity", &Change::capacity)
      .def_ro("capacity_mc_se", &Change::capacity_mc_se)
      .def_ro("mean_field_capacity", &Change::mean_field_capacity)
      .def_ro("mean_field_capacity_mc_se", &Change::mean_field_capacity_mc_se)
      .def_ro("radius", &Change::radius)
      .def_ro("radius_mc_se", &Change::radius_mc_se)
      .def_ro("dimension", &Change::dimension)
      .def_ro("dimension_mc_se", &Change::dimension_mc_se)
      .def_ro("capacity_se", &Change::capacity_se)
      .def_ro("mean_field_capacity_se", &Change::mean_field_capacity_se)
      .def_ro("radius_se", &Change::radius_se)
      .def_ro("dimension_se", &Change::dimension_se)
      .def_ro("center_correlation_abs", &Change::center_correlation_abs)
      .def_ro("center_correlation_abs_se", &Change::center_correlation_abs_se)
      .def_ro("due_to_radius", &Change::due_to_radius)
      .def_ro("due_to_dimension", &Change::due_to_dimension)
      .def_ro("due_to_correlation", &Change::due_to_correlation);
  Class<Picture>(module, "Picture")
      .def_prop_ro("points", matrix_getter(&Picture::points))
      .def_ro("point_classes", &Picture::point_classes)
      .def_prop_ro("anchors", matrix_getter(&Picture::anchors))
      .def_ro("anchor_classes", &Picture::anchor_classes);
  Class<RepresentationResult, Estimates>(module, "RepresentationResult")
      .def_ro("name", &RepresentationResult::name)
      .def_ro("samples", &RepresentationResult::samples)
      .def_ro("features", &RepresentationResult::features)
      .def_ro("seed", &RepresentationResult::seed)
      .def_ro("classes_per_draw", &RepresentationResult::classes_per_draw)
      .def_ro("samples_per_class", &RepresentationResult::samples_per_class)
      .def_ro("apart", &RepresentationResult::apart)
      .def_ro("dependence", &RepresentationResult::dependence)
      .def_ro("blocks", &RepresentationResult::blocks)
      .def_ro("repeated_rows", &RepresentationResult::repeated_rows)
      .def_ro("outlying_rows", &RepresentationResult::outlying_rows)
      .def_ro("control_failure", &RepresentationResult::control_failure)
      .def_ro("times_shuffled", &RepresentationResult::times_shuffled)
      .def_ro("times_shuffled_se", &RepresentationResult::times_shuffled_se)
      .def_ro("p", &RepresentationResult::p)
      .def_ro("shuffled", &RepresentationResult::shuffled)
      .def_ro("picture", &RepresentationResult::picture)
      .def_ro("change", &RepresentationResult::change);
  Class<AnalysisResult>(module, "AnalysisResult")
      .def_ro("representations", &AnalysisResult::representations)
      .def_ro("findings", &AnalysisResult::findings)
      .def_ro("baseline", &AnalysisResult::baseline)
      .def_ro("classes_per_draw", &AnalysisResult::classes_per_draw)
      .def_ro("samples_per_class", &AnalysisResult::samples_per_class)
      .def_ro("samples_per_class_available", &AnalysisResult::samples_per_class_available)
      .def_ro("subsets", &AnalysisResult::subsets)
      .def_ro("options", &AnalysisResult::options);
  module.def("compared_pairs", [](const std::vector<TimeAndGroup>& places, bool ordered) {
    return compared_pairs(places, ordered);
  });
  module.def("analyze", &analyze, ReleaseGil());
}

const Registration kAnalysis("analysis", bind_analysis);

}  // namespace
}  // namespace popgeom::bindings

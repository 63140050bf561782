// mean_field.hpp.
#include "popgeom/mean_field.hpp"

#include "bindings.hpp"

namespace popgeom::bindings {

void bind_mean_field(nb::module_& module) {
  Class<MeanFieldOptions>(module, "MeanFieldOptions")
      .def(nb::init<>())
      .def_rw("seed", &MeanFieldOptions::seed)
      .def_rw("kappa", &MeanFieldOptions::kappa)
      .def_rw("draws", &MeanFieldOptions::draws)
      .def_rw("rank", &MeanFieldOptions::rank);
  Class<Geometry>(module, "Geometry")
      .def_ro("capacity", &Geometry::capacity)
      .def_ro("capacity_mc_se", &Geometry::capacity_mc_se)
      .def_ro("radius", &Geometry::radius)
      .def_ro("radius_mc_se", &Geometry::radius_mc_se)
      .def_ro("dimension", &Geometry::dimension)
      .def_ro("dimension_mc_se", &Geometry::dimension_mc_se)
      .def_ro("capacity_se", &Geometry::capacity_se)
      .def_ro("radius_se", &Geometry::radius_se)
      .def_ro("dimension_se", &Geometry::dimension_se);
  Class<ClassGeometry, Geometry>(module, "ClassGeometry")
      .def_ro("samples", &ClassGeometry::samples)
      .def_ro("undefined_reason", &ClassGeometry::undefined_reason);
  Class<MeanFieldResult, Geometry>(module, "MeanFieldResult")
      .def_ro("center_correlation", &MeanFieldResult::center_correlation)
      .def_ro("center_correlation_abs", &MeanFieldResult::center_correlation_abs)
      .def_ro("center_correlation_se", &MeanFieldResult::center_correlation_se)
      .def_ro("center_correlation_abs_se", &MeanFieldResult::center_correlation_abs_se)
      .def_ro("center_correlation_uncentered", &MeanFieldResult::center_correlation_uncentered)
      .def_ro("rank", &MeanFieldResult::rank)
      .def_ro("ball_capacity", &MeanFieldResult::ball_capacity)
      .def_ro("per_class", &MeanFieldResult::per_class)
      .def_ro("options", &MeanFieldResult::options);
  module.def("mean_field", &mean_field, ReleaseGil());
}

}  // namespace popgeom::bindings

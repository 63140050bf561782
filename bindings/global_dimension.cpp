// global_dimension.hpp.
#include "popgeom/global_dimension.hpp"

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_global_dimension(nb::module_& module) {
  Class<GlobalDimensionOptions>(module, "GlobalDimensionOptions")
      .def(nb::init<>())
      .def_rw("variance_share", &GlobalDimensionOptions::variance_share);
  Class<GlobalDimension>(module, "GlobalDimension")
      .def_ro("participation_ratio", &GlobalDimension::participation_ratio)
      .def_ro("sample_participation_ratio", &GlobalDimension::sample_participation_ratio)
      .def_ro("population_participation_ratio", &GlobalDimension::population_participation_ratio)
      .def_ro("components", &GlobalDimension::components)
      .def_ro("variances", &GlobalDimension::variances)
      .def_ro("options", &GlobalDimension::options);
  module.def("global_dimension", &global_dimension, ReleaseGil());
}

const Registration kGlobalDimension("global_dimension", bind_global_dimension);

}  // namespace
}  // namespace popgeom::bindings

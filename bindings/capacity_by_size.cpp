// capacity_by_size.hpp.
#include "popgeom/capacity_by_size.hpp"

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_capacity_by_size(nb::module_& module) {
  Class<SizeOptions, EstimatorOptions>(module, "SizeOptions")
      .def(nb::init<>())
      .def_rw("sizes", &SizeOptions::sizes)
      .def("set_blocks", set_blocks<SizeOptions>);
  Class<SizeEstimates, Estimates>(module, "SizeEstimates")
      .def_ro("samples_per_class", &SizeEstimates::samples_per_class);
  Class<CapacityBySize>(module, "CapacityBySize")
      .def_ro("sizes", &CapacityBySize::sizes)
      .def_ro("options", &CapacityBySize::options);
  module.def("capacity_by_size", &capacity_by_size, ReleaseGil());
}

const Registration kCapacityBySize("capacity_by_size", bind_capacity_by_size);

}  // namespace
}  // namespace popgeom::bindings

// capacity_change.hpp.
#include "popgeom/capacity_change.hpp"

#include "bindings.hpp"

namespace popgeom::bindings {

void bind_capacity_change(nb::module_& module) {
  nb::class_<CapacityChange, Change>(module, "CapacityChange")
      .def_ro("before", &CapacityChange::before)
      .def_ro("after", &CapacityChange::after)
      .def_ro("samples_per_class", &CapacityChange::samples_per_class);
}

}  // namespace popgeom::bindings

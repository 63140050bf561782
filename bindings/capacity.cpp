// capacity.hpp and closed_forms.hpp.
#include "popgeom/capacity.hpp"

#include "bindings.hpp"
#include "popgeom/closed_forms.hpp"

namespace popgeom::bindings {

void bind_capacity(nb::module_& module) {
  Class<CapacityOptions>(module, "CapacityOptions")
      .def(nb::init<>())
      .def_rw("seed", &CapacityOptions::seed)
      .def_rw("kappa", &CapacityOptions::kappa)
      .def_rw("precision", &CapacityOptions::precision)
      .def_rw("min_draws", &CapacityOptions::min_draws);
  Class<CapacityResult>(module, "CapacityResult")
      .def_ro("capacity", &CapacityResult::capacity)
      .def_ro("capacity_mc_se", &CapacityResult::capacity_mc_se)
      .def_ro("capacity_se", &CapacityResult::capacity_se)
      .def_ro("critical_dimension", &CapacityResult::critical_dimension)
      .def_ro("separable", &CapacityResult::separable)
      .def_ro("separable_fraction", &CapacityResult::separable_fraction)
      .def_ro("capacity_upper_bound", &CapacityResult::capacity_upper_bound)
      .def_ro("rank", &CapacityResult::rank)
      .def_ro("draws", &CapacityResult::draws)
      .def_ro("conflicting_rows", &CapacityResult::conflicting_rows)
      .def_ro("options", &CapacityResult::options);
  module.def("capacity", &capacity, ReleaseGil());
  module.def("point_capacity", &point_capacity);
  module.def("ball_capacity", &ball_capacity);
}

}  // namespace popgeom::bindings

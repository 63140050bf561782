// capacity_loss.hpp.
#include "popgeom/capacity_loss.hpp"

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_capacity_loss(nb::module_& module) {
  Class<CapacityLossOptions>(module, "CapacityLossOptions")
      .def(nb::init<>())
      .def_rw("seed", &CapacityLossOptions::seed)
      .def_rw("draws", &CapacityLossOptions::draws)
      .def_rw("samples_per_class", &CapacityLossOptions::samples_per_class)
      .def_rw("classes_per_draw", &CapacityLossOptions::classes_per_draw);
  Class<CapacityLoss>(module, "CapacityLoss")
      .def_ro("value", &CapacityLoss::value)
      .def_prop_ro("gradient", matrix_getter(&CapacityLoss::gradient));
  module.def("capacity_loss", &capacity_loss, ReleaseGil());
}

const Registration kCapacityLoss("capacity_loss", bind_capacity_loss);

}  // namespace
}  // namespace popgeom::bindings

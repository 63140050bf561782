// capacity_by_margin.hpp.
#include "popgeom/capacity_by_margin.hpp"

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_capacity_by_margin(nb::module_& module) {
  Class<MarginOptions>(module, "MarginOptions")
      .def(nb::init<>())
      .def_rw("seed", &MarginOptions::seed)
      .def_rw("precision", &MarginOptions::precision)
      .def_rw("samples_per_class", &MarginOptions::samples_per_class)
      .def_rw("classes_per_draw", &MarginOptions::classes_per_draw)
      .def_rw("kappas", &MarginOptions::kappas)
      .def("set_blocks", set_blocks<MarginOptions>);
  Class<CapacityByMargin>(module, "CapacityByMargin")
      .def_ro("classes_per_draw", &CapacityByMargin::classes_per_draw)
      .def_ro("samples_per_class", &CapacityByMargin::samples_per_class)
      .def_ro("capacity", &CapacityByMargin::capacity)
      .def_ro("capacity_se", &CapacityByMargin::capacity_se)
      .def_ro("capacity_mc_se", &CapacityByMargin::capacity_mc_se)
      .def_ro("options", &CapacityByMargin::options);
  module.def("capacity_by_margin", &capacity_by_margin, ReleaseGil());
}

const Registration kCapacityByMargin("capacity_by_margin", bind_capacity_by_margin);

}  // namespace
}  // namespace popgeom::bindings

// attribution.hpp.
#include "popgeom/attribution.hpp"

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_attribution(nb::module_& module) {
  Class<AttributionOptions>(module, "AttributionOptions")
      .def(nb::init<>())
      .def_rw("seed", &AttributionOptions::seed)
      .def_rw("precision", &AttributionOptions::precision)
      .def_rw("samples_per_class", &AttributionOptions::samples_per_class)
      .def_rw("classes_per_draw", &AttributionOptions::classes_per_draw)
      .def("set_blocks", set_blocks<AttributionOptions>)
      .def("set_groups", [](AttributionOptions& options, std::vector<Index> group_of_unit) {
        options.group_of_unit = std::move(group_of_unit);
      });
  Class<Attribution>(module, "Attribution")
      .def_ro("classes_per_draw", &Attribution::classes_per_draw)
      .def_ro("samples_per_class", &Attribution::samples_per_class)
      .def_ro("capacity", &Attribution::capacity)
      .def_ro("capacity_mc_se", &Attribution::capacity_mc_se)
      .def_ro("separable", &Attribution::separable)
      .def_ro("draws", &Attribution::draws)
      .def_ro("units", &Attribution::units)
      .def_ro("units_se", &Attribution::units_se)
      .def_ro("groups", &Attribution::groups)
      .def_ro("groups_se", &Attribution::groups_se)
      .def_ro("samples", &Attribution::samples)
      .def_ro("samples_se", &Attribution::samples_se)
      .def_ro("classes", &Attribution::classes)
      .def_ro("classes_se", &Attribution::classes_se)
      .def_ro("class_capacity", &Attribution::class_capacity)
      .def_ro("conflicting_rows", &Attribution::conflicting_rows)
      .def_ro("options", &Attribution::options);
  module.def("attribution", &attribution, ReleaseGil());
}

const Registration kAttribution("attribution", bind_attribution);

}  // namespace
}  // namespace popgeom::bindings

// joint_geometry.hpp.
#include "popgeom/joint_geometry.hpp"

#include <nanobind/stl/pair.h>

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_joint_geometry(nb::module_& module) {
  Class<JointGeometryOptions>(module, "JointGeometryOptions")
      .def(nb::init<>())
      .def_rw("seed", &JointGeometryOptions::seed)
      .def_rw("draws", &JointGeometryOptions::draws)
      .def_rw("samples_per_class", &JointGeometryOptions::samples_per_class)
      .def_rw("classes_per_draw", &JointGeometryOptions::classes_per_draw)
      .def_rw("dichotomy", &JointGeometryOptions::dichotomy)
      .def_rw("anchors", &JointGeometryOptions::anchors);
  Class<JointGeometry>(module, "JointGeometry")
      .def_ro("capacity", &JointGeometry::capacity)
      .def_ro("capacity_mc_se", &JointGeometry::capacity_mc_se)
      .def_ro("radius", &JointGeometry::radius)
      .def_ro("radius_mc_se", &JointGeometry::radius_mc_se)
      .def_ro("dimension", &JointGeometry::dimension)
      .def_ro("dimension_mc_se", &JointGeometry::dimension_mc_se)
      .def_ro("utility", &JointGeometry::utility)
      .def_ro("utility_mc_se", &JointGeometry::utility_mc_se)
      .def_ro("center_alignment", &JointGeometry::center_alignment)
      .def_ro("axis_alignment", &JointGeometry::axis_alignment)
      .def_ro("center_axis_alignment", &JointGeometry::center_axis_alignment)
      .def_ro("own_center_axis_alignment", &JointGeometry::own_center_axis_alignment)
      .def_prop_ro("center_alignments", matrix_getter(&JointGeometry::center_alignments))
      .def_prop_ro("axis_alignments", matrix_getter(&JointGeometry::axis_alignments))
      .def_prop_ro("center_axis_alignments", matrix_getter(&JointGeometry::center_axis_alignments))
      .def_prop_ro("anchors", matrix_getter(&JointGeometry::anchors))
      .def_ro("anchor_classes", &JointGeometry::anchor_classes)
      .def_ro("separable", &JointGeometry::separable)
      .def_ro("options", &JointGeometry::options);
  Class<JointShape>(module, "JointShape").def(nb::init<double, double, double>());
  Class<Causes>(module, "Causes")
      .def_ro("due_to_radius", &Causes::due_to_radius)
      .def_ro("due_to_dimension", &Causes::due_to_dimension)
      .def_ro("due_to_utility", &Causes::due_to_utility);
  module.def("joint_geometry", &joint_geometry, ReleaseGil());
  module.def("adopt_capacity", &adopt_capacity);
  module.def("causes_of_change", &causes_of_change);
}

const Registration kJointGeometry("joint_geometry", bind_joint_geometry);

}  // namespace
}  // namespace popgeom::bindings

// contrast.hpp.
#include "popgeom/contrast.hpp"

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_contrast(nb::module_& module) {
  Class<ContrastOptions, EstimatorOptions>(module, "ContrastOptions")
      .def(nb::init<>())
      .def_rw("paired", &ContrastOptions::paired)
      .def_rw("folds", &ContrastOptions::folds)
      .def_rw("permutations", &ContrastOptions::permutations)
      .def_rw("level", &ContrastOptions::level);
  Class<Difference, Evidence>(module, "Difference")
      .def_ro("a", &Difference::a)
      .def_ro("b", &Difference::b);
  Class<ContrastBin>(module, "ContrastBin")
      .def_ro("capacity", &ContrastBin::capacity)
      .def_ro("mean_field_capacity", &ContrastBin::mean_field_capacity)
      .def_ro("radius", &ContrastBin::radius)
      .def_ro("dimension", &ContrastBin::dimension)
      .def_ro("name", &ContrastBin::name);
  Class<Contrast>(module, "Contrast")
      .def_ro("bins", &Contrast::bins)
      .def_ro("recordings_are_replicates", &Contrast::recordings_are_replicates)
      .def_ro("replicates_a", &Contrast::replicates_a)
      .def_ro("replicates_b", &Contrast::replicates_b)
      .def_ro("samples_per_class", &Contrast::samples_per_class)
      .def_ro("classes_per_draw", &Contrast::classes_per_draw)
      .def_ro("features", &Contrast::features)
      .def_ro("over_units", &Contrast::over_units)
      .def_ro("least_p", &Contrast::least_p)
      .def_ro("options", &Contrast::options);
  module.def("contrast", &contrast, ReleaseGil());
}

const Registration kContrast("contrast", bind_contrast);

}  // namespace
}  // namespace popgeom::bindings

// few_shot.hpp.
#include "popgeom/few_shot.hpp"

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_few_shot(nb::module_& module) {
  Class<FewShotOptions>(module, "FewShotOptions")
      .def(nb::init<>())
      .def_rw("shots", &FewShotOptions::shots);
  Class<FewShot>(module, "FewShot")
      .def_prop_ro("snr", matrix_getter(&FewShot::snr))
      .def_prop_ro("error", matrix_getter(&FewShot::error))
      .def_prop_ro("signal", matrix_getter(&FewShot::signal))
      .def_ro("dimension", &FewShot::dimension)
      .def_ro("mean_snr", &FewShot::mean_snr)
      .def_ro("mean_error", &FewShot::mean_error)
      .def_ro("options", &FewShot::options);
  module.def("few_shot", &few_shot, ReleaseGil());
}

const Registration kFewShot("few_shot", bind_few_shot);

}  // namespace
}  // namespace popgeom::bindings

// sampled_balls.hpp.
#include "popgeom/sampled_balls.hpp"

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_sampled_balls(nb::module_& module) {
  Class<SampledBallOptions>(module, "SampledBallOptions")
      .def(nb::init<>())
      .def_rw("radius", &SampledBallOptions::radius)
      .def_rw("dimension", &SampledBallOptions::dimension)
      .def_rw("classes", &SampledBallOptions::classes)
      .def_rw("samples_per_class", &SampledBallOptions::samples_per_class)
      .def_rw("features", &SampledBallOptions::features)
      .def_rw("seed", &SampledBallOptions::seed);
  module.def("sample_balls", [](const SampledBallOptions& options, const Job& job) {
    return computed([&] { return sample_balls(options, job); });
  });
}

const Registration kSampledBalls("sampled_balls", bind_sampled_balls);

}  // namespace
}  // namespace popgeom::bindings

// simulated_capacity.hpp, and sampled_balls.hpp beside its exact balls.
#include "popgeom/simulated_capacity.hpp"

#include "bindings.hpp"
#include "popgeom/sampled_balls.hpp"

namespace popgeom::bindings {

void bind_simulated_capacity(nb::module_& module) {
  nb::class_<SimulationOptions>(module, "SimulationOptions")
      .def(nb::init<>())
      .def_rw("seed", &SimulationOptions::seed)
      .def_rw("precision", &SimulationOptions::precision)
      .def_rw("sample_neurons", &SimulationOptions::sample_neurons);
  nb::class_<SeparabilityCurve>(module, "SeparabilityCurve")
      .def_ro("dimensions", &SeparabilityCurve::dimensions)
      .def_ro("separable_fraction", &SeparabilityCurve::separable_fraction)
      .def_ro("low", &SeparabilityCurve::low)
      .def_ro("high", &SeparabilityCurve::high);
  nb::class_<SimulationResult>(module, "SimulationResult")
      .def_ro("capacity", &SimulationResult::capacity)
      .def_ro("capacity_mc_se", &SimulationResult::capacity_mc_se)
      .def_ro("critical_dimension", &SimulationResult::critical_dimension)
      .def_ro("separable", &SimulationResult::separable)
      .def_ro("capacity_upper_bound", &SimulationResult::capacity_upper_bound)
      .def_ro("curve", &SimulationResult::curve)
      .def_ro("trials", &SimulationResult::trials)
      .def_ro("decisions", &SimulationResult::decisions)
      .def_ro("conflicting_rows", &SimulationResult::conflicting_rows)
      .def_ro("options", &SimulationResult::options);
  nb::class_<Balls>(module, "Balls")
      .def(nb::init<>())
      .def_rw("kappa", &Balls::kappa)
      .def_rw("radius", &Balls::radius)
      .def_rw("dimension", &Balls::dimension)
      .def_rw("classes", &Balls::classes);
  module.def("simulated_capacity", &simulated_capacity, ReleaseGil());
  module.def("simulated_ball_capacity", &simulated_ball_capacity, ReleaseGil());
  nb::class_<SampledBallOptions>(module, "SampledBallOptions")
      .def(nb::init<>())
      .def_rw("radius", &SampledBallOptions::radius)
      .def_rw("dimension", &SampledBallOptions::dimension)
      .def_rw("classes", &SampledBallOptions::classes)
      .def_rw("samples_per_class", &SampledBallOptions::samples_per_class)
      .def_rw("features", &SampledBallOptions::features)
      .def_rw("seed", &SampledBallOptions::seed);
  module.def("sample_balls", [](const SampledBallOptions& options, const Job& job) {
    return to_numpy([&] {
      const nb::gil_scoped_release release;
      return sample_balls(options, job);
    }());
  });
}

}  // namespace popgeom::bindings

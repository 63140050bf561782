// simulated_capacity.hpp.
#include "popgeom/simulated_capacity.hpp"

#include "bindings.hpp"
#include "popgeom/at_size.hpp"

namespace popgeom::bindings {
namespace {

void bind_simulated_capacity(nb::module_& module) {
  Class<SimulationOptions>(module, "SimulationOptions")
      .def(nb::init<>())
      .def_rw("seed", &SimulationOptions::seed)
      .def_rw("kappa", &SimulationOptions::kappa)
      .def_rw("precision", &SimulationOptions::precision)
      .def_rw("sample_neurons", &SimulationOptions::sample_neurons);
  Class<SeparabilityCurve>(module, "SeparabilityCurve")
      .def_ro("dimensions", &SeparabilityCurve::dimensions)
      .def_ro("separable_fraction", &SeparabilityCurve::separable_fraction)
      .def_ro("low", &SeparabilityCurve::low)
      .def_ro("high", &SeparabilityCurve::high);
  Class<SimulationResult>(module, "SimulationResult")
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
  Class<Balls>(module, "Balls")
      .def(nb::init<>())
      .def_rw("kappa", &Balls::kappa)
      .def_rw("radius", &Balls::radius)
      .def_rw("dimension", &Balls::dimension)
      .def_rw("classes", &Balls::classes);
  module.def("simulated_capacity", &simulated_capacity, ReleaseGil());
  module.def("simulated_capacity_at", &simulated_capacity_at, ReleaseGil());
  module.def("simulated_ball_capacity", &simulated_ball_capacity, ReleaseGil());
}

const Registration kSimulatedCapacity("simulated_capacity", bind_simulated_capacity);

}  // namespace
}  // namespace popgeom::bindings

// intervals.hpp.
#include "popgeom/intervals.hpp"

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_intervals(nb::module_& module) {
  Class<IntervalOptions, EstimatorOptions>(module, "IntervalOptions")
      .def(nb::init<>())
      .def_rw("fraction", &IntervalOptions::fraction)
      .def_rw("subsamples", &IntervalOptions::subsamples)
      .def_rw("level", &IntervalOptions::level)
      .def("set_blocks", set_blocks<IntervalOptions>);
  Class<Interval>(module, "Interval")
      .def_ro("value", &Interval::value)
      .def_ro("se", &Interval::se)
      .def_ro("low", &Interval::low)
      .def_ro("high", &Interval::high);
  Class<SamplingInterval>(module, "SamplingInterval")
      .def_ro("capacity", &SamplingInterval::capacity)
      .def_ro("mean_field_capacity", &SamplingInterval::mean_field_capacity)
      .def_ro("radius", &SamplingInterval::radius)
      .def_ro("dimension", &SamplingInterval::dimension)
      .def_ro("kept", &SamplingInterval::kept)
      .def_ro("total", &SamplingInterval::total)
      .def_ro("undefined_reason", &SamplingInterval::undefined_reason);
  Class<Intervals>(module, "Intervals")
      .def_ro("classes", &Intervals::classes)
      .def_ro("samples", &Intervals::samples)
      .def_ro("neurons", &Intervals::neurons)
      .def_ro("classes_per_draw", &Intervals::classes_per_draw)
      .def_ro("samples_per_class", &Intervals::samples_per_class)
      .def_ro("options", &Intervals::options);
  module.def("intervals", &intervals, ReleaseGil());
}

const Registration kIntervals("intervals", bind_intervals);

}  // namespace
}  // namespace popgeom::bindings

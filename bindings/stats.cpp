// The statistics behind popgeom.stats.
#include "bindings.hpp"
#include "stats/correlation.hpp"
#include "stats/means.hpp"

namespace popgeom::bindings {
namespace {

void bind_stats(nb::module_& module) {
  Class<Mean>(module, "Mean")
      .def(nb::init<double, double>())
      .def_ro("value", &Mean::value)
      .def_ro("se", &Mean::se);
  Class<Correlation>(module, "Correlation")
      .def_ro("r", &Correlation::value)
      .def_ro("p", &Correlation::p);
  module.def("mean_with_error", &mean_with_error);
  module.def("weighted_sum", &weighted_sum);
  module.def("harmonic_shares", &harmonic_shares);
  module.def("pearson", &pearson);
}

const Registration kStats("stats", bind_stats);

}  // namespace
}  // namespace popgeom::bindings

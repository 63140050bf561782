// estimates.hpp.
#include "popgeom/estimates.hpp"

#include "bindings.hpp"

namespace popgeom::bindings {

void bind_estimates(nb::module_& module) {
  nb::class_<Representation>(module, "Representation")
      .def(nb::init<std::string, Population, Classes>());
  nb::class_<EstimatorOptions>(module, "EstimatorOptions")
      .def(nb::init<>())
      .def_rw("seed", &EstimatorOptions::seed)
      .def_rw("precision", &EstimatorOptions::precision)
      .def_rw("kappa", &EstimatorOptions::kappa)
      .def_rw("draws", &EstimatorOptions::draws)
      .def_rw("rank", &EstimatorOptions::rank);
  nb::class_<Estimates>(module, "Estimates")
      .def_ro("capacity", &Estimates::capacity)
      .def_ro("mean_field", &Estimates::mean_field);
}

}  // namespace popgeom::bindings

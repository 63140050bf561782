// estimates.hpp, blocks.hpp, size.hpp and findings.hpp.
#include "popgeom/estimates.hpp"

#include "bindings.hpp"
#include "popgeom/findings.hpp"
#include "popgeom/size.hpp"

namespace popgeom::bindings {

void bind_estimates(nb::module_& module) {
  Class<Blocks>(module, "Blocks").def(nb::init<std::vector<Index>, bool>());
  nb::enum_<Dependence>(module, "Dependence")
      .value("independent", Dependence::kIndependent)
      .value("blocks", Dependence::kBlocks)
      .value("stretches", Dependence::kStretches)
      .value("drifting", Dependence::kDrifting);
  Class<Representation>(module, "Representation")
      .def(nb::init<std::string, Population, Classes, Blocks>())
      .def_rw("trials", &Representation::trials)
      .def_rw("units", &Representation::units)
      .def_rw("time", &Representation::time)
      .def_rw("group", &Representation::group);
  Class<Size>(module, "Size").def(nb::init<Index, Index>());
  module.attr("all_samples") = kAllSamples;
  module.def("too_narrow",
             [](const std::vector<Index>& class_sizes, const std::vector<Index>& widths) {
               return too_narrow(class_sizes, widths);
             });

  module.attr("false_alarms") = kFalseAlarms;
  nb::enum_<Verdict>(module, "Verdict")
      .value("unclear", Verdict::kUnclear)
      .value("up", Verdict::kUp)
      .value("down", Verdict::kDown);
  nb::enum_<Measure>(module, "Measure")
      .value("capacity", Measure::kCapacity)
      .value("mean_field_capacity", Measure::kMeanFieldCapacity)
      .value("radius", Measure::kRadius)
      .value("dimension", Measure::kDimension)
      .value("center_correlation_abs", Measure::kCenterCorrelationAbs)
      .value("center_correlation", Measure::kCenterCorrelation)
      .value("accuracy", Measure::kAccuracy)
      .value("predictivity", Measure::kPredictivity);
  Class<Evidence>(module, "Evidence")
      .def_ro("difference", &Evidence::difference)
      .def_ro("se", &Evidence::se)
      .def_ro("degrees_of_freedom", &Evidence::degrees_of_freedom)
      .def_ro("low", &Evidence::low)
      .def_ro("high", &Evidence::high)
      .def_ro("p", &Evidence::p)
      .def_ro("p_corrected", &Evidence::p_corrected)
      .def_ro("verdict", &Evidence::verdict);
  Class<Finding, Evidence>(module, "Finding")
      .def_ro("measure", &Finding::measure)
      .def_ro("subject", &Finding::subject)
      .def_ro("versus", &Finding::versus);
  module.def("weigh", [](double difference, double se, double degrees_of_freedom) {
    return weigh(difference, se, degrees_of_freedom);
  });
  module.def("verdict_of", &verdict_of);

  Class<EstimatorOptions>(module, "EstimatorOptions")
      .def(nb::init<>())
      .def_rw("seed", &EstimatorOptions::seed)
      .def_rw("precision", &EstimatorOptions::precision)
      .def_rw("kappa", &EstimatorOptions::kappa)
      .def_rw("draws", &EstimatorOptions::draws)
      .def_rw("rank", &EstimatorOptions::rank)
      .def_rw("samples_per_class", &EstimatorOptions::samples_per_class)
      .def_rw("classes_per_draw", &EstimatorOptions::classes_per_draw);
  Class<Estimates>(module, "Estimates")
      .def_ro("capacity", &Estimates::capacity)
      .def_ro("mean_field", &Estimates::mean_field);
}

}  // namespace popgeom::bindings

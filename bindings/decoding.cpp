// decoding.hpp.
#include "popgeom/decoding.hpp"

#include <nanobind/stl/pair.h>

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_decoding(nb::module_& module) {
  Class<DecodingOptions>(module, "DecodingOptions")
      .def(nb::init<>())
      .def_rw("seed", &DecodingOptions::seed)
      .def_rw("folds", &DecodingOptions::folds)
      .def_rw("shuffles", &DecodingOptions::shuffles)
      .def_rw("shattering", &DecodingOptions::shattering)
      .def_rw("dichotomies", &DecodingOptions::dichotomies)
      .def("set_blocks", set_blocks<DecodingOptions>)
      .def("set_rows", [](DecodingOptions& options, std::vector<Index> folds,
                          std::vector<Index> levels, std::vector<std::string> names) {
        options.fold_of_row = std::move(folds);
        options.level_of_row = std::move(levels);
        options.class_names = std::move(names);
      });
  Class<Generalisation>(module, "Generalisation")
      .def_ro("accuracy_by_level", &Generalisation::accuracy_by_level)
      .def_ro("accuracy_within", &Generalisation::accuracy_within)
      .def_ro("accuracy_within_by_level", &Generalisation::accuracy_within_by_level)
      .def_ro("parallelism", &Generalisation::parallelism);
  Class<Shattering>(module, "Shattering")
      .def_ro("accuracy", &Shattering::accuracy)
      .def_ro("share_decoded", &Shattering::share_decoded)
      .def_ro("condition_classes", &Shattering::condition_classes)
      .def_ro("condition_levels", &Shattering::condition_levels)
      .def_ro("sides", &Shattering::sides)
      .def_ro("accuracies", &Shattering::accuracies)
      .def_ro("p_corrected", &Shattering::p_corrected);
  Class<Decoding>(module, "Decoding")
      .def_ro("accuracy", &Decoding::accuracy)
      .def_ro("accuracy_se", &Decoding::accuracy_se)
      .def_ro("chance", &Decoding::chance)
      .def_ro("p", &Decoding::p)
      .def_prop_ro("confusion", matrix_getter(&Decoding::confusion))
      .def_ro("predictions", &Decoding::predictions)
      .def_ro("fold_of_row", &Decoding::fold_of_row)
      .def_ro("shuffled_accuracies", &Decoding::shuffled_accuracies)
      .def_ro("dependence", &Decoding::dependence)
      .def_ro("blocks", &Decoding::blocks)
      .def_ro("generalisation", &Decoding::generalisation)
      .def_ro("shattering", &Decoding::shattering)
      .def_ro("options", &Decoding::options);
  module.def("decode", &decode, ReleaseGil());
  module.def("decode_across_time", [](const std::vector<Population>& bins, const Classes& classes,
                                      const DecodingOptions& options, const Job& job) {
    return computed([&] { return decode_across_time(bins, classes, options, job); });
  });
  module.def("accuracy_findings", &accuracy_findings);
  module.def("accuracy_changes", &accuracy_changes);
}

const Registration kDecoding("decoding", bind_decoding);

}  // namespace
}  // namespace popgeom::bindings

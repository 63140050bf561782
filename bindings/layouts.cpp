// binning.hpp, cleaning.hpp, feature_scales.hpp and mapped_range.hpp, and the seeded draws that cut
// recordings to size.
#include "bindings.hpp"
#include "core/random.hpp"
#include "data/mapped_range.hpp"
#include "popgeom/binning.hpp"
#include "popgeom/cleaning.hpp"
#include "popgeom/feature_scales.hpp"

namespace popgeom::bindings {
namespace {

void bind_layouts(nb::module_& module) {
  module.def("window_sums", [](const AnyArray<3>& array, ElementType type, Index window, Index step,
                               const Job& job) {
    std::vector<ArrayView> trials;
    trials.reserve(array.shape(0));
    for (Index i = 0; i < static_cast<Index>(array.shape(0)); ++i) {
      trials.push_back(matrix_at(array, type, i * array.stride(0)));
    }
    return computed([&] { return window_sums(trials, window, step, job); });
  });
  module.def("count_spikes", [](const std::vector<VectorArg<double>>& times,
                                const std::vector<VectorArg<double>>& observed,
                                const VectorArg<double>& onsets, double start, double width,
                                Index count, const VectorArg<double>& invalid, const Job& job) {
    std::vector<SpikeTrain> units;
    units.reserve(times.size());
    for (std::size_t i = 0; i < times.size(); ++i) {
      units.push_back({span_of(times[i]), span_of(observed.at(i))});
    }
    return computed([&] {
      return count_spikes(units, span_of(onsets), {start, width, count, span_of(invalid)}, job);
    });
  });
  module.def("sample_ranges",
             [](Index samples, double rate, double first, const VectorArg<double>& times,
                const VectorArg<double>& onsets, double start, double width, Index count,
                const VectorArg<double>& invalid) {
               return sample_ranges({samples, rate, first, span_of(times)}, span_of(onsets),
                                    {start, width, count, span_of(invalid)});
             });
  module.def(
      "range_means", [](const AnyArray<2>& array, ElementType type, const VectorArg<Index>& ranges,
                        const VectorArg<double>& scale, double offset, const Job& job) {
        const ArrayView signal = matrix_at(array, type, 0);
        return computed(
            [&] { return range_means(signal, span_of(ranges), span_of(scale), offset, job); });
      });

  Class<MissingValues>(module, "MissingValues")
      .def_ro("count", &MissingValues::count)
      .def_ro("first_row", &MissingValues::first_row)
      .def_ro("first_column", &MissingValues::first_column)
      .def_ro("rows", &MissingValues::rows)
      .def_ro("columns", &MissingValues::columns);
  module.def(
      "find_missing",
      [](const AnyArray<2>& array, ElementType type, const VectorArg<Index>& rows,
         const VectorArg<Index>& columns, const Job& job) {
        return find_missing(matrix_at(array, type, 0), span_of(rows), span_of(columns), job);
      },
      ReleaseGil());
  module.def("zscored", &zscored, ReleaseGil());
  Class<FeatureScales>(module, "FeatureScales")
      .def_ro("varying", &FeatureScales::varying)
      .def_ro("too_small", &FeatureScales::too_small);
  module.def("feature_scales", &feature_scales, ReleaseGil());
  module.def("to_matrix", [](const Population& population, const Job& job) {
    return computed([&] { return population.to_matrix(job); });
  });

  Class<MappedRange>(module, "MappedRange")
      .def(nb::init<std::uintptr_t, std::size_t>())
      .def_prop_ro("was_cut_short", &MappedRange::was_cut_short);
  module.def("begin_catching_bus_errors", &begin_catching_bus_errors);
  module.def("end_catching_bus_errors", &end_catching_bus_errors);

  module.def("random_order", [](Index count, std::uint64_t seed, const std::string& purpose) {
    std::vector<Index> order = all_indices(count);
    Random(seed, purpose).shuffle(order);
    return order;
  });
}

const Registration kLayouts("layouts", bind_layouts);

}  // namespace
}  // namespace popgeom::bindings

// Subsets share the draws out between them, so their mean costs little more than one estimate.
#include "inference/theory_run.hpp"

#include <cmath>

#include "capacity/effort.hpp"
#include "capacity/geometry.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// A mean over this many classes needs fewer subsets, shuffles and draws.
constexpr Index kManyClasses = 32;
constexpr Index kFewClasses = 8;

// Few classes average out little of the choice of rows, and cost little.
Index subsets_needed(const Classes& classes, Index samples_per_class) {
  const bool much_left_out = 2 * classes.largest() >= 3 * samples_per_class;
  if (classes.count() >= kManyClasses) return 4;
  return much_left_out ? std::clamp<Index>(256 / classes.count(), 8, 32) : 8;
}

Index shuffles_needed(const Classes& classes) { return classes.count() >= kManyClasses ? 2 : 4; }

// Small problems cost little, and there the draws' noise could hide the resamples' spread.
Index divisor_of_draws(const Classes& classes) {
  if (classes.count() <= kFewClasses) return 1;
  return classes.count() < kManyClasses ? 2 : 4;
}

// Sets `value` to the mean of the values, and `effects` to their departures from it.
void pool(std::vector<double> values, bool harmonic, double& value, std::vector<double>& effects) {
  for (double& one : values) one = harmonic ? 1 / one : one;
  const double centre = mean(values);
  for (double& one : values) one = (one - centre) * (harmonic ? -1 / square(centre) : 1);
  value = harmonic ? 1 / centre : centre;
  effects = std::move(values);
}

template <class Getter>
std::vector<double> collect(std::span<const MeanFieldResult> results, const Getter& get) {
  std::vector<double> values;
  for (const MeanFieldResult& one : results) values.push_back(static_cast<double>(get(one)));
  return values;
}

template <class Getter>
void average_geometry(std::span<const MeanFieldResult> subsets, const Getter& get,
                      Geometry& result) {
  for (const auto& measure : kGeometryMeasures) {
    // Capacity is averaged as its inverse, as it is over classes.
    pool(collect(subsets, [&](const MeanFieldResult& one) { return get(one).*measure.value; }),
         measure.value == &Geometry::capacity, result.*measure.value, result.*measure.effects);
    result.*measure.error = standard_error(result.*measure.effects);
  }
}

MeanFieldResult average(std::span<const MeanFieldResult> subsets) {
  MeanFieldResult result = subsets[0];
  average_geometry(
      subsets, [](const MeanFieldResult& one) -> const Geometry& { return one; }, result);
  for (std::size_t c = 0; c < result.per_class.size(); ++c) {
    ClassGeometry& pooled = result.per_class[c];
    const auto of_class = [&](const MeanFieldResult& one) -> const ClassGeometry& {
      return one.per_class[c];
    };
    average_geometry(subsets, of_class, pooled);
    for (const MeanFieldResult& one : subsets) {
      if (pooled.undefined_reason.empty()) pooled.undefined_reason = of_class(one).undefined_reason;
    }
  }
  const auto values = [&](auto member) { return collect(subsets, std::mem_fn(member)); };
  pool(values(&MeanFieldResult::center_correlation), false, result.center_correlation,
       result.center_correlation_effects);
  pool(values(&MeanFieldResult::center_correlation_abs), false, result.center_correlation_abs,
       result.center_correlation_abs_effects);
  result.center_correlation_uncentered =
      mean(values(&MeanFieldResult::center_correlation_uncentered));
  result.rank = std::llround(mean(values(&MeanFieldResult::rank)));
  result.ball_capacity = ball_capacity_of(result, result.options.kappa);
  return result;
}

MeanFieldOptions with_share_of_draws(MeanFieldOptions options, Index divisor, std::uint64_t seed) {
  options.draws = std::max(options.draws / divisor, std::min<Index>(options.draws, 48));
  options.seed = seed;
  return options;
}

}  // namespace

MeanFieldResult run_theory(const Population& population, const Classes& classes,
                           Index samples_per_class, const MeanFieldOptions& options,
                           const Design* shuffling, const Job& job) {
  if (shuffling == nullptr && samples_per_class >= classes.largest()) {
    return mean_field(population, classes, options, job);
  }
  const Index count =
      shuffling != nullptr ? shuffles_needed(classes) : subsets_needed(classes, samples_per_class);
  Subsets dealer(classes, {classes.count(), samples_per_class}, options.seed, shuffling);
  std::vector<Subset> subsets;
  while (std::ssize(subsets) < count) subsets.push_back(dealer.next());
  std::vector<MeanFieldResult> found(count);
  job.parallel_for(count, [&](Index k) {
    found[k] = mean_field(
        population.subset(subsets[k].rows), subsets[k].classes,
        with_share_of_draws(options, 4, derive_seed(options.seed, "draws of a subset", k)),
        shuffling != nullptr ? Search::kQuick : Search::kThorough, job.part(ratio(1, count)));
  });
  MeanFieldResult result = average(found);
  result.options = options;
  return result;
}

TheoryEffort theory_effort(const Classes& classes, Index samples_per_class, Index features,
                           Index draws) {
  const auto seconds = [&](Index times, Index divisor) {
    return ratio(times, 1) *
           theory_seconds(classes.count(), samples_per_class, features, draws / divisor);
  };
  const bool whole = samples_per_class >= classes.largest();
  return {whole ? seconds(1, 1) : seconds(subsets_needed(classes, samples_per_class), 4),
          seconds(shuffles_needed(classes), 4), seconds(1, divisor_of_draws(classes)) / 2};
}

std::vector<MeanFieldResult> run_theory_on(std::span<const Resample> resamples,
                                           const MeanFieldOptions& options, const Job& job,
                                           const Classes* whole) {
  const Index count = std::ssize(resamples);
  // Many classes get few draws, whose noise would hide the spread unless all resamples shared them.
  std::vector<Index> keys;
  if (whole != nullptr && whole->count() >= kManyClasses) {
    for (Index c = 0; c < whole->count(); ++c) keys.push_back(whole->members(c).front());
  }
  std::vector<MeanFieldResult> found(count);
  job.parallel_for(count, [&](Index k) {
    const auto& [population, classes] = resamples[k];
    MeanFieldOptions own =
        with_share_of_draws(options, divisor_of_draws(classes),
                            derive_seed(options.seed, "resample", keys.empty() ? k : 0));
    if (own.rank) own.rank = std::min(*own.rank, classes.count() - 2);
    try {
      found[k] =
          mean_field(population, classes, own, Search::kQuick, job.part(ratio(1, count)), keys);
    } catch (const std::invalid_argument&) {
      // A fixed rank can be too high for a part of the data.
      for (const TheoryField& field : kTheoryFields) found[k].*field.value = kUndefined;
      found[k].per_class.assign(classes.count(), {undefined_geometry()});
    }
  });
  return found;
}

ByMeasure<Spread> theory_spreads(const MeanFieldResult& full,
                                 std::span<const MeanFieldResult> resamples, double share) {
  ByMeasure<Spread> spreads;
  for (const TheoryField& field : kTheoryFields) {
    std::vector<Drawn> values;
    for (const MeanFieldResult& one : resamples)
      values.push_back({one.*field.value, one.*field.effects});
    // Fewer rows or units change the others by a factor, and their errors with them.
    const bool signed_value = field.measure == Measure::kCenterCorrelation;
    spreads[field.measure] =
        spread_over(std::move(values), share, signed_value ? kUndefined : full.*field.value);
  }
  return spreads;
}

void add_class_errors(MeanFieldResult& full, std::span<const MeanFieldResult> resamples,
                      double share) {
  for (std::size_t c = 0; c < full.per_class.size(); ++c) {
    ClassGeometry& own = full.per_class[c];
    for (const auto& measure : kGeometryMeasures) {
      std::vector<Drawn> values;
      for (const MeanFieldResult& one : resamples) {
        values.push_back({one.per_class[c].*measure.value, one.per_class[c].*measure.effects});
      }
      const Spread spread = spread_over(std::move(values), share, own.*measure.value);
      own.*measure.sampling_error = std::hypot(variance_of(spread).se(), own.*measure.error);
    }
  }
}

}  // namespace popgeom

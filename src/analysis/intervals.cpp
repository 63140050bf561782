// Works on logarithms, since a subsample's capacity differs from the whole's by a factor.
#include "popgeom/intervals.hpp"

#include <cmath>

#include "analysis/estimate.hpp"
#include "analysis/measures.hpp"
#include "analysis/sampling.hpp"
#include "capacity/joint.hpp"
#include "core/random.hpp"
#include "stats/distributions.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// One of classes, samples and neurons.
struct Source {
  Index kept = 0;
  Index total = 0;
  double degrees_of_freedom = 0;
  std::string impossible;  // Why it cannot be subsampled.
  std::function<Representation(std::uint64_t seed)> subsample;
};

Index share_of(Index total, double fraction) {
  return std::min<Index>(total - 1, std::llround(fraction * static_cast<double>(total)));
}

Representation with_rows(const Population& read, const Classes& classes,
                         std::span<const Index> rows) {
  return {"", read.subset(rows), classes.subset(rows)};
}

Source over_classes(const Population& read, const Classes& classes, double fraction) {
  const Index total = classes.count();
  const Index kept = std::max<Index>(2, share_of(total, fraction));
  return {kept, total, static_cast<double>(total - 1),
          total < 3 ? "there are only two classes" : "", [&, kept, total](std::uint64_t seed) {
            std::vector<Index> rows;
            for (const Index c : Random(seed, "classes").sample(total, kept)) {
              rows.insert(rows.end(), classes.members(c).begin(), classes.members(c).end());
            }
            return with_rows(read, classes, rows);
          }};
}

Source over_samples(const Population& read, const Classes& classes, double fraction) {
  const Index total = classes.smallest();
  const Index kept = std::max<Index>(2, share_of(total, fraction));
  return {
      kept, total, static_cast<double>(classes.rows() - classes.count()),
      total < 3 ? "a class has fewer than three samples" : "",
      [&, kept, total](std::uint64_t seed) {
        std::vector<Index> rows;
        for (Index c = 0; c < classes.count(); ++c) {
          for (const Index i :
               Random(seed, "samples", c).sample(classes.size(c), classes.size(c) * kept / total)) {
            rows.push_back(classes.members(c)[i]);
          }
        }
        return with_rows(read, classes, rows);
      }};
}

Source over_neurons(const Representation& whole, double fraction) {
  const Index total = whole.population.features();
  const Index kept = std::max<Index>(1, share_of(total, fraction));
  const char* impossible = !whole.population.has_features()
                               ? "the population holds only inner products"
                           : total < 2 ? "there is only one feature"
                                       : "";
  return {kept, total, static_cast<double>(total - 1), impossible,
          [&, kept, total](std::uint64_t seed) {
            return Representation{
                "", whole.population.select_features(Random(seed, "neurons").sample(total, kept)),
                whole.classes};
          }};
}

Interval interval_of(Measured centre, std::span<const Measured> subsamples, const Source& source,
                     double level) {
  std::vector<double> logarithms;
  std::vector<double> noise;
  for (const auto& [value, mc_se] : subsamples) {
    logarithms.push_back(std::log(value));
    noise.push_back(square(mc_se / value));
  }
  const double seen = variance(logarithms);
  if (std::isnan(seen + centre.value)) return {centre.value, kUndefined, kUndefined, kUndefined};
  const double to_full_size = ratio(source.kept, source.total - source.kept);
  const double sampling = to_full_size * std::max(0.0, seen - mean(noise));
  const double total = sampling + square(centre.mc_se / centre.value);
  // Satterthwaite: the variance is uncertain both from few units and from few subsamples.
  const double freedom =
      square(total) / (square(sampling) / source.degrees_of_freedom +
                       square(to_full_size * seen) * ratio(1, std::ssize(subsamples) - 1));
  const double reach =
      total > 0 ? student_critical_value(
                      level, std::clamp(freedom, std::min(3.0, source.degrees_of_freedom), 1e6)) *
                      std::sqrt(total)
                : 0;
  return {centre.value, centre.value * std::sqrt(total), centre.value * std::exp(-reach),
          centre.value * std::exp(reach)};
}

SamplingInterval sampling_interval(const Estimates& centre, const Source& source, Index size,
                                   const IntervalOptions& options, const Job& job) {
  const Index count = source.impossible.empty() ? options.subsamples : 0;
  std::array<std::vector<Measured>, kMeasures> found;
  found.fill(std::vector<Measured>(count));
  for_each_problem(job, count, size, [&](Index k) {
    EstimatorOptions own = options;
    own.seed = derive_seed(options.seed, "subsample", k);
    const Representation part = source.subsample(own.seed);
    if (own.rank) own.rank = std::min(*own.rank, part.classes.count() - 2);
    const auto values =
        measures_of(estimate({&part, 1}, {}, false, own, job.part(ratio(1, count)))[0]);
    for (std::size_t m = 0; m < kMeasures; ++m) found[m][k] = values[m];
  });
  if (count == 0) job.advance(1);
  const auto interval = [&](std::size_t m) {
    return interval_of(measures_of(centre)[m], found[m], source, options.level);
  };
  SamplingInterval result{per_measure(interval), source.kept, source.total, source.impossible};
  if (count > 0 && std::isnan(result.capacity.se)) {
    result.undefined_reason =
        "the data or some subsamples are inseparable, so joint capacity has no interval: use fewer "
        "samples of each class";
  } else if (count > 0 &&
             std::isnan(result.mean_field_capacity.se + result.radius.se + result.dimension.se)) {
    result.undefined_reason = "mean-field values are zero or undefined in some subsamples";
  }
  return result;
}

void validate_intervals(const IntervalOptions& options) {
  validate(options);
  require(options.fraction >= 0.1 && options.fraction < 1,
          "fraction must be at least 0.1 and below 1, not ", options.fraction);
  require(options.subsamples >= 5 && options.subsamples <= 100'000,
          "subsamples must be from 5 to 100000, not ", options.subsamples);
  require(options.level > 0 && options.level < 1, "level must be between 0 and 1, not ",
          options.level);
}

}  // namespace

Intervals intervals_around(const Estimates& centre, const Representation& whole,
                           const Population& read, const IntervalOptions& options, const Job& job) {
  const auto over = [&](const Source& source) {
    return sampling_interval(centre, source, problem_size(read.rows(), read.features()), options,
                             job.part(1.0 / 3));
  };
  return {over(over_classes(read, whole.classes, options.fraction)),
          over(over_samples(read, whole.classes, options.fraction)),
          over(over_neurons(whole, options.fraction)), options};
}

Intervals intervals(const Population& population, const Classes& classes,
                    const IntervalOptions& options, const Job& job) {
  validate_intervals(options);
  classes.require_rows(population.rows());
  const Representation read{"", population.condensed(job.part(0.01)), classes};
  const Estimates centre = estimate({&read, 1}, {}, false, options, job.part(0.01))[0];
  return intervals_around(centre, {"", population, classes}, read.population, options,
                          job.part(0.98));
}

}  // namespace popgeom

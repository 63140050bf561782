// Each trial's threshold is bracketed to a few per cent. The brackets are placed at random, so
// their midpoints are unbiased however narrow the trials' own spread is.
#include "capacity/threshold_search.hpp"

#include <cmath>
#include <numbers>
#include <set>
#include <utility>

#include "capacity/effort.hpp"
#include "capacity/joint.hpp"
#include "core/check.hpp"
#include "core/random.hpp"
#include "stats/distributions.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kMinTrials = 12;
constexpr Index kTrialsForMedianError = 60;

struct Threshold {
  double dimensions = 0;  // Above the most, if the trial is never separable.
  Index decisions = 0;
};

Threshold find_threshold(const Trial& separable, double guess, double resolution, Index most,
                         Random random) {
  const Index width = std::max<Index>(1, static_cast<Index>(resolution * guess));
  Index at = std::llround(guess + (random.uniform() - 0.5) * static_cast<double>(width));
  Index below = 0;
  Index above = most + 1;
  Index decisions = 0;
  // Stride away from the start until the answer turns, then bisect.
  for (Index stride = width; above - below > (below > 0 && above <= most ? width : 1);
       ++decisions) {
    at = below > 0 && above <= most ? (below + above) / 2 : std::clamp(at, below + 1, above - 1);
    const bool success = separable(at);
    (success ? above : below) = at;
    at += success ? -stride : stride;
    if (decisions > 0) stride *= 2;
  }
  // Spreading each threshold over one dimension makes the median that of the interpolated curve.
  return {static_cast<double>(below + above - 1) / 2 + random.uniform(), decisions};
}

// The standard error of the median of sorted values (Maritz and Jarrett 1978).
double median_error(std::span<const double> sorted) {
  const Index count = std::ssize(sorted);
  const double shape = static_cast<double>(count + 1) / 2;
  const double middle = sorted[count / 2];
  double first = 0;
  double second = 0;
  double before = 0;
  for (Index i = 0; i < count; ++i) {
    const double upto = beta_cdf(ratio(i + 1, count), shape, shape);
    const double weight = upto - std::exchange(before, upto);
    first += weight * (sorted[i] - middle);
    second += weight * square(sorted[i] - middle);
  }
  return std::sqrt(std::max(0.0, second - square(first)));
}

SeparabilityCurve curve_of(std::span<const double> thresholds, Index max_dimensions) {
  constexpr double kZ = 1.959963984540054;
  std::set<Index> dimensions;
  for (const double threshold : thresholds) {
    const auto below = static_cast<Index>(threshold);
    dimensions.insert({below, std::min(below + 1, max_dimensions)});
  }
  const auto trials = static_cast<double>(thresholds.size());
  SeparabilityCurve curve;
  for (const Index n : dimensions) {
    const auto successes = static_cast<double>(
        std::ranges::lower_bound(thresholds, static_cast<double>(n)) - thresholds.begin());
    const double centre = (successes + kZ * kZ / 2) / (trials + kZ * kZ);
    const double reach =
        kZ * std::sqrt(successes * (1 - successes / trials) + kZ * kZ / 4) / (trials + kZ * kZ);
    curve.dimensions.push_back(n);
    curve.separable_fraction.push_back(successes / trials);
    curve.low.push_back(std::clamp(centre - reach, 0.0, successes / trials));
    curve.high.push_back(std::clamp(centre + reach, successes / trials, 1.0));
  }
  return curve;
}

}  // namespace

SimulationResult search_threshold(const std::function<Trial(Index)>& make_trial, Index classes,
                                  double guess, Index max_dimensions,
                                  const SimulationOptions& options, const Job& job,
                                  Average average) {
  // Brackets this wide add less to the error than the fewest trials take away.
  const double resolution = std::min(2 * options.precision, 0.05);
  SimulationResult result{.options = options};
  std::vector<double> thresholds;
  double error = 0;
  Rounds rounds(3 / (guess * square(options.precision)));
  for (Index wanted = kMinTrials, done = 0; done < wanted;) {
    const double share = rounds.share_each(done, wanted);
    std::vector<Threshold> found(wanted - done);
    job.parallel_for(wanted - done, [&](Index k) {
      found[k] = find_threshold(make_trial(done + k), guess, resolution, max_dimensions,
                                Random(options.seed, "bracket", done + k));
      job.advance(share);
    });
    for (const Threshold& one : found) {
      thresholds.push_back(one.dimensions);
      result.decisions += one.decisions;
    }
    done = wanted;
    std::ranges::sort(thresholds);
    guess = (thresholds[(done - 1) / 2] + thresholds[done / 2]) / 2;
    error = median_error(thresholds);
    // From few trials that estimate is noisy, and stopping when it happens to be low would bias it.
    if (done < kTrialsForMedianError) {
      error = std::max(error, std::sqrt(std::numbers::pi / 2) * standard_error(thresholds));
    }
    if (average == Average::kMean) {
      guess = mean(thresholds);
      error = standard_error(thresholds);
    }
    const Index needed = draws_needed(done, error / guess, options.precision);
    rounds.expect(needed);
    wanted = std::min(4 * done, needed);
  }
  job.advance(rounds.left());

  result.trials = std::ssize(thresholds);
  result.curve = curve_of(thresholds, max_dimensions);
  result.separable = result.curve.separable_fraction.back() >= 0.5;
  result.critical_dimension = result.separable ? guess : kUndefined;
  result.capacity = static_cast<double>(classes) / result.critical_dimension;
  result.capacity_mc_se = result.capacity * error / guess;
  result.capacity_upper_bound =
      result.separable || max_dimensions == 0 ? kUndefined : ratio(classes, max_dimensions);
  return result;
}

}  // namespace popgeom

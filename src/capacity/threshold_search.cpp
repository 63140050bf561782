// Every trial is bracketed on one grid, so the whole curve is known exactly at the grid's points.
#include "capacity/threshold_search.hpp"

#include <cmath>
#include <set>
#include <utility>

#include "capacity/joint.hpp"
#include "core/check.hpp"
#include "core/random.hpp"
#include "stats/distributions.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kMinTrials = 16;

// Inseparable in `below` dimensions and separable in `above`, which past the most means never.
struct Bracket {
  Index below = 0;
  Index above = 0;
  Index decisions = 0;
};

Bracket bracket(const Trial& separable, const std::vector<Index>& grid, Index start) {
  Index below = 0;
  Index above = std::ssize(grid) - 1;
  Index decisions = 0;
  // Stride away from the start until the answer turns, then bisect.
  for (Index at = start, stride = 1; above - below > 1; ++decisions) {
    const bool turned = below > 0 && above < std::ssize(grid) - 1;
    at = turned ? (below + above) / 2 : std::clamp(at, below + 1, above - 1);
    const bool success = separable(grid[at]);
    (success ? above : below) = at;
    at += success ? -stride : stride;
    stride *= 2;
  }
  return {grid[below], grid[above], decisions};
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

SeparabilityCurve curve_of(const std::vector<Bracket>& brackets, Index max_dimensions) {
  constexpr double kZ = 1.959963984540054;
  std::set<Index> dimensions;
  for (const Bracket& one : brackets)
    dimensions.insert({one.below, std::min(one.above, max_dimensions)});
  const auto trials = static_cast<double>(brackets.size());
  SeparabilityCurve curve;
  for (const Index n : dimensions) {
    const auto successes = static_cast<double>(
        std::ranges::count_if(brackets, [&](const Bracket& one) { return one.above <= n; }));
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
                                  const SimulationOptions& options, const Job& job) {
  // Steps of the precision itself, which add little to the trials' own spread.
  std::vector<Index> grid{0};
  while (grid.back() < max_dimensions) {
    const auto step = static_cast<Index>(std::min(options.precision, 0.05) * 1.25 *
                                         static_cast<double>(grid.back()));
    grid.push_back(std::min(max_dimensions, grid.back() + std::max<Index>(1, step)));
  }
  grid.push_back(max_dimensions + 1);

  SimulationResult result{.options = options};
  std::vector<Bracket> brackets;
  std::vector<double> thresholds;
  double error = 0;
  for (Index wanted = kMinTrials, done = 0; done < wanted;) {
    const Index start = std::ranges::lower_bound(grid, std::llround(guess)) - grid.begin();
    brackets.resize(wanted);
    job.parallel_for(wanted - done, [&](Index k) {
      brackets[done + k] = bracket(make_trial(done + k), grid, start);
      if (done == 0) job.advance(0.7 * ratio(1, wanted));
    });
    // A uniform place in each bracket makes the median that of the interpolated curve.
    for (; done < wanted; ++done) {
      const Bracket& one = brackets[done];
      thresholds.push_back(std::lerp(static_cast<double>(one.below), static_cast<double>(one.above),
                                     Random(options.seed, "place in bracket", done).uniform()));
      result.decisions += one.decisions;
    }
    std::ranges::sort(thresholds);
    guess = (thresholds[(done - 1) / 2] + thresholds[done / 2]) / 2;
    error = median_error(thresholds);
    wanted = std::min(4 * done, draws_needed(done, error / guess, options.precision));
  }
  job.advance(0.3);

  result.trials = std::ssize(brackets);
  result.curve = curve_of(brackets, max_dimensions);
  result.separable = result.curve.separable_fraction.back() >= 0.5;
  result.critical_dimension = result.separable ? guess : kUndefined;
  result.capacity = static_cast<double>(classes) / result.critical_dimension;
  result.capacity_mc_se = result.capacity * error / guess;
  result.capacity_upper_bound =
      result.separable || max_dimensions == 0 ? kUndefined : ratio(classes, max_dimensions);
  return result;
}

}  // namespace popgeom

// Sampling variances from noisy effects, and how far those variances can be trusted.
#include "inference/uncertain.hpp"

#include <cmath>
#include <numeric>

#include "stats/summary.hpp"

namespace popgeom {
namespace {

// A variance that one large effect makes up is uncertain, but that effect is in the estimate too,
// which keeps their ratio from being large.
constexpr double kLeastFreedom = 6;

Variance with_freedom(double value, double seen, double freedom) {
  return {value, 2 * square(seen) / freedom, freedom};
}

}  // namespace

Variance Variance::operator+(const Variance& other) const {
  return {value + other.value, noise + other.noise,
          (value > 0 ? freedom : 0) + (other.value > 0 ? other.freedom : 0)};
}

double Variance::se() const { return std::sqrt(value); }

double Variance::degrees_of_freedom() const {
  if (!(value > 0)) return std::isnan(value) ? kUndefined : kLeastFreedom;
  return std::min(freedom, std::max(kLeastFreedom, 2 * square(value) / noise));
}

Variance variance_of(std::span<const double> draws) {
  if (draws.empty()) return {};
  const double value = square(standard_error(draws));
  return with_freedom(value, value, ratio(std::ssize(draws) - 1, 1));
}

Variance variance_of(const Spread& spread) {
  if (spread.effects.size() == 0) return {kUndefined};
  const double per_batch = ratio(1, spread.effects.cols());
  double seen = 0;
  double from_draws = 0;
  double fourth_powers = 0;
  for (Index i = 0; i < spread.effects.rows(); ++i) {
    // Rows are too short, and too many, for a call to a vectorised sum.
    const auto row = spread.effects.row(i);
    const double centre = std::reduce(row.begin(), row.end()) * per_batch;
    const double squared = square(centre);
    seen += squared;
    fourth_powers += square(squared);
    for (const double effect : row) from_draws += square(effect - centre);
  }
  from_draws *= per_batch * ratio(1, spread.effects.cols() - 1);
  if (!(seen > 0)) return {seen};
  // Normal effects have as many degrees of freedom as there are, and heavier tails fewer.
  const double freedom =
      std::min(spread.freedom, std::max(kLeastFreedom, 3 * square(seen) / fourth_powers));
  // Where the draws' noise could hide a variance, 0 would be the boldest guess. This bends towards
  // the mean of those that it could hide.
  const double excess = seen - from_draws;
  const double hidden = 0.8 * from_draws * std::sqrt(2 / freedom);
  return with_freedom((excess + std::hypot(excess, 2 * hidden)) / 2, seen, freedom);
}

Variance variance_of_change(std::span<const double> before, std::span<const double> after) {
  const Index longer = std::max(std::ssize(before), std::ssize(after));
  std::vector<double> effects(longer);
  for (const auto& [sign, draws] : {std::pair(1, after), std::pair(-1, before)}) {
    add_scaled(std::span(effects).first(draws.size()), ratio(sign * longer, std::ssize(draws)),
               draws);
  }
  return variance_of(effects);
}

Variance variance_of_change(const Spread& before, const Spread& after) {
  if (before.effects.size() != after.effects.size())
    return variance_of(before) + variance_of(after);
  Spread change = after;
  add_scaled(change.effects.values(), -1, before.effects.values());
  return variance_of(change);
}

Spread spread_over(std::vector<Drawn> resamples, double share, double full) {
  const auto undefined = [](const Drawn& one) { return !std::isfinite(one.value); };
  const Index count = std::ssize(resamples);
  const Index defined = count - std::ranges::count_if(resamples, undefined);
  if (2 * defined <= count || defined < 2 || !(share < 1)) return {};
  Spread spread{Matrix<double>(count, kBatches, 0.0), ratio(defined - 1, 1)};
  std::vector<double> centre(kBatches);
  for (Index k = 0; k < count; ++k) {
    if (undefined(resamples[k])) continue;
    const auto& [value, draws] = resamples[k];
    const auto batches = spread.effects.row(k);
    std::ranges::fill(batches, value);
    for (Index d = 0; d < std::ssize(draws); ++d) {
      batches[d % kBatches] += draws[d] * ratio(kBatches, std::ssize(draws));
    }
    add_scaled(centre, ratio(1, defined), batches);
  }
  const double to_full = std::isnan(full) || mean(centre) == 0 ? 1 : full / mean(centre);
  for (Index k = 0; k < count; ++k) {
    if (!undefined(resamples[k])) add_scaled(spread.effects.row(k), -1, centre);
  }
  scale(spread.effects.values(), to_full * std::sqrt(share / (1 - share) / spread.freedom));
  return spread;
}

}  // namespace popgeom

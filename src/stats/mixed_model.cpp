// The likelihood is profiled over the one ratio of variances, zero included, where general
// optimisers fail.
#include "stats/mixed_model.hpp"

#include <cmath>

#include "stats/distributions.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// Below this share of the class means' variance, noise no longer changes their weights.
constexpr double kNegligibleNoise = 1e-18;
constexpr double kLargestRatio = 1e6 / kNegligibleNoise;

// All that the likelihood needs of the values.
struct ClassSums {
  std::vector<double> sizes;
  std::vector<double> means;
  double within = 0;  // The sum of squares about the class means.
  double rows = 0;
};

// The best fit at one ratio. A weight is the noise variance over the variance of a class mean.
struct Profile {
  Profile(const ClassSums& sums, double variance_ratio) : ratio(variance_ratio) {
    for (const double size : sums.sizes) {
      weights.push_back(size / (1 + size * ratio));
      deviance += std::log1p(size * ratio);
    }
    total_weight = sum(weights);
    mean = dot(weights, sums.means) / total_weight;
    double squares = sums.within;
    double squares_fall = 0;
    for (std::size_t c = 0; c < weights.size(); ++c) {
      squares += weights[c] * square(sums.means[c] - mean);
      squares_fall += square(weights[c] * (sums.means[c] - mean));
    }
    noise = squares / (sums.rows - 1);
    deviance += (sums.rows - 1) * std::log(noise) + std::log(total_weight);
    falling = total_weight - squared_norm(weights) / total_weight < squares_fall / noise;
  }

  double ratio;
  std::vector<double> weights;
  double total_weight = 0;
  double mean = 0;
  double noise = 0;
  double deviance = 0;
  bool falling = false;  // The deviance, as the ratio grows.
};

// Unequal classes can give the deviance several minima, so every bracket is searched.
Profile best_profile(const ClassSums& sums) {
  Profile best(sums, 0);
  Profile previous = best;
  for (int power = -30; previous.ratio < kLargestRatio; ++power) {
    Profile next(sums, std::ldexp(1.0, power));
    if (previous.falling && !next.falling) {
      double low = previous.ratio;
      double high = next.ratio;
      for (int step = 0; step < 53; ++step) {
        const double middle = (low + high) / 2;
        (Profile(sums, middle).falling ? low : high) = middle;
      }
      if (Profile found(sums, high); found.deviance < best.deviance) best = std::move(found);
    }
    previous = std::move(next);
  }
  return best;
}

// From the expected information about the class variance (b) and the noise variance (e).
double satterthwaite(const ClassSums& sums, const Profile& fit) {
  const std::vector<double> b(sums.sizes.size(), 1);
  std::vector<double> e = sums.sizes;
  for (double& size : e) size = 1 / size;
  const auto moment = [&](int power, const auto& left, const auto& right) {
    double total = 0;
    for (std::size_t c = 0; c < b.size(); ++c) {
      total += std::pow(fit.weights[c] / fit.total_weight, power) * left[c] * right[c];
    }
    return total;
  };
  const auto slope = [&](const auto& of) { return moment(2, of, b); };
  const auto information = [&](const auto& left, const auto& right) {
    return moment(2, left, right) - 2 * moment(3, left, right) + slope(left) * slope(right);
  };
  const double bb = information(b, b);
  const double be = information(b, e);
  const double ee = information(e, e) + (sums.rows - sum(b)) / square(fit.total_weight);
  return 1 / (square(slope(b)) / bb + square(slope(e) - slope(b) * be / bb) / (ee - be * be / bb));
}

}  // namespace

MixedModel fit_mixed_model(std::span<const double> values, const Classes& classes) {
  MixedModel model;
  ClassSums sums{.rows = static_cast<double>(classes.rows())};
  for (Index c = 0; c < classes.count(); ++c) {
    // About the first value, so that a constant class has no spread at all.
    const double origin = values[classes.members(c).front()];
    double total = 0;
    for (const Index row : classes.members(c)) total += values[row] - origin;
    sums.sizes.push_back(static_cast<double>(classes.size(c)));
    sums.means.push_back(origin + total / sums.sizes[c]);
    for (const Index row : classes.members(c)) sums.within += square(values[row] - sums.means[c]);
  }
  model.class_means = sums.means;
  const double noise = sums.within / std::max(1.0, sums.rows - std::ssize(sums.sizes));
  if (noise <= kNegligibleNoise * variance(sums.means)) {
    model.mean = mean(sums.means);
    model.se = standard_error(sums.means);
    model.df = static_cast<double>(classes.count() - 1);
    model.class_variance = variance(sums.means);
    model.residual_variance = noise;
  } else {
    const Profile fit = best_profile(sums);
    model.mean = fit.mean;
    model.se = std::sqrt(fit.noise / fit.total_weight);
    model.df = satterthwaite(sums, fit);
    model.class_variance = fit.ratio * fit.noise;
    model.residual_variance = fit.noise;
  }
  if (model.mean != 0) model.p = student_two_sided_p(model.mean / model.se, model.df);
  return model;
}

}  // namespace popgeom

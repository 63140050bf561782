// The inner integral has a closed form. The outer one, over a chi distribution, is a trapezoid sum
// in log t, where the integrand is smooth and dies off at both ends whatever the dimension.
#include "popgeom/closed_forms.hpp"

#include <algorithm>
#include <cmath>

#include "core/check.hpp"
#include "stats/distributions.hpp"

namespace popgeom {
namespace {

// The integral of (centre - u)^2 against the normal density, up to `limit`.
double partial_second_moment(double centre, double limit) {
  return (1 + centre * centre) * normal_cdf(limit) + (2 * centre - limit) * normal_density(limit);
}

// The mean F over the centre's coordinate, where the ball's axes get a vector of length t.
double ball_cost(double kappa, double radius, double t) {
  const double embedded = std::max(kappa - t / radius, -40.0);
  const double touching = kappa + radius * t;
  return (partial_second_moment(touching, touching) - partial_second_moment(touching, embedded)) /
             (1 + radius * radius) +
         partial_second_moment(kappa, embedded) + t * t * normal_cdf(embedded);
}

}  // namespace

double point_capacity(double kappa) {
  require(kappa >= 0 && kappa <= 1e6, "the margin kappa must be from 0 to 1e6, not ", kappa);
  return 1 / partial_second_moment(kappa, kappa);
}

double ball_capacity(double kappa, double radius, double dimension) {
  const double point_cost = 1 / point_capacity(kappa);
  require(radius >= 0 && radius <= 1e100, "the radius must be from 0 to 1e100, not ", radius);
  require(dimension >= 0 && dimension <= 1e9, "the dimension must be from 0 to 1e9, not ",
          dimension);
  if (radius == 0 || dimension == 0) return 1 / point_cost;
  const double mode = std::sqrt(dimension);
  const double low = std::log(std::max(mode - 10, 1e-16));
  const double high = std::log(mode + 10);
  const double step = std::min(0.02, 0.3 / mode);
  const double log_scale = (1 - dimension / 2) * std::log(2.0) - log_gamma(dimension / 2);
  // Summing the excess over a point's cost tames the density's pole at 0 for dimensions below 1.
  double excess = 0;
  for (int k = 0; low + k * step < high; ++k) {
    const double log_t = low + k * step;
    const double t = std::exp(log_t);
    excess += step * std::exp(log_scale + dimension * log_t - t * t / 2) *
              (ball_cost(kappa, radius, t) - point_cost);
  }
  return 1 / (point_cost + excess);
}

}  // namespace popgeom

// The standard library has erfc and the gamma function, but no incomplete beta function.
#include "stats/distributions.hpp"

#include <cmath>
#include <numbers>
#include <stdexcept>

#include "core/check.hpp"

namespace popgeom {
namespace {

// The continued fraction of DLMF 8.17.22, by Lentz's method. It is quick for x below the mean.
double beta_fraction(double x, double a, double b) {
  const auto nonzero = [](double value) { return std::abs(value) < 1e-300 ? 1e-300 : value; };
  double value = 1;
  double numerator_ratio = 1;
  double denominator_ratio = 0;
  for (int step = 1; step < 1'000'000; ++step) {
    const double m = std::floor(step / 2.0);
    const double term = step % 2 == 0 ? m * (b - m) * x / ((a + step - 1) * (a + step))
                                      : -(a + m) * (a + b + m) * x / ((a + step - 1) * (a + step));
    denominator_ratio = 1 / nonzero(1 + term * denominator_ratio);
    numerator_ratio = nonzero(1 + term / numerator_ratio);
    const double change = numerator_ratio * denominator_ratio;
    value *= change;
    if (step % 2 == 1 && std::abs(change - 1) < 1e-15) return 1 / value;
  }
  throw std::runtime_error("the incomplete beta function did not converge");
}

}  // namespace

// std::lgamma writes its sign to a global, which is a race between threads. Where the gamma
// function would soon overflow, three terms of Stirling's series are exact to rounding.
double log_gamma(double x) {
  if (x < 100) return std::log(std::tgamma(x));
  const double series = (1.0 / 12 - (1.0 / 360 - 1.0 / 1260 / (x * x)) / (x * x)) / x;
  return (x - 0.5) * std::log(x) - x + 0.5 * std::log(2 * std::numbers::pi) + series;
}

double normal_density(double x) { return std::exp(-0.5 * x * x) / std::sqrt(2 * std::numbers::pi); }

double normal_cdf(double x) { return 0.5 * std::erfc(-x / std::numbers::sqrt2); }

double beta_cdf(double x, double a, double b) {
  if (std::isnan(x + a + b)) return kUndefined;
  if (x <= 0) return 0;
  if (x >= 1) return 1;
  const double front = std::exp(log_gamma(a + b) - log_gamma(a) - log_gamma(b) + a * std::log(x) +
                                b * std::log1p(-x));
  if (x < (a + 1) / (a + b + 2)) return front * beta_fraction(x, a, b) / a;
  return 1 - front * beta_fraction(1 - x, b, a) / b;
}

double student_two_sided_p(double t, double degrees_of_freedom) {
  return beta_cdf(degrees_of_freedom / (degrees_of_freedom + t * t), degrees_of_freedom / 2, 0.5);
}

double student_critical_value(double level, double degrees_of_freedom) {
  if (!(degrees_of_freedom > 0)) return kUndefined;
  double low = 0;
  double high = 1;
  while (student_two_sided_p(high, degrees_of_freedom) > 1 - level) high *= 2;
  for (int step = 0; step < 50; ++step) {
    const double middle = (low + high) / 2;
    (student_two_sided_p(middle, degrees_of_freedom) > 1 - level ? low : high) = middle;
  }
  return high;
}

}  // namespace popgeom

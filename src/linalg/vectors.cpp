// `omp simd` lets the compiler reorder these sums alone, where -ffast-math would loosen everything.
#include "linalg/vectors.hpp"

#include <algorithm>
#include <cmath>

#include "core/vectorise.hpp"

namespace popgeom {
namespace {

POPGEOM_VECTORISED double dot_loop(std::span<const double> a, std::span<const double> b) {
  const double* left = a.data();
  const double* right = b.data();
  const std::size_t size = a.size();
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (std::size_t i = 0; i < size; ++i) total += left[i] * right[i];
  return total;
}

POPGEOM_VECTORISED double sum_loop(std::span<const double> values) {
  const double* x = values.data();
  const std::size_t size = values.size();
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (std::size_t i = 0; i < size; ++i) total += x[i];
  return total;
}

POPGEOM_VECTORISED double max_abs_loop(std::span<const double> values) {
  const double* x = values.data();
  const std::size_t size = values.size();
  double largest = 0;
#pragma omp simd reduction(max : largest)
  for (std::size_t i = 0; i < size; ++i) {
    const double magnitude = std::abs(x[i]);
    largest = magnitude > largest ? magnitude : largest;
  }
  return largest;
}

POPGEOM_VECTORISED void add_scaled_loop(std::span<double> y, double factor,
                                        std::span<const double> x) {
  for (std::size_t i = 0; i < y.size(); ++i) y[i] += factor * x[i];
}

POPGEOM_VECTORISED void scale_loop(std::span<double> values, double factor) {
  for (double& value : values) value *= factor;
}

POPGEOM_VECTORISED void take_median_loop(std::span<const double> a, std::span<const double> b,
                                         std::span<const double> c, std::span<double> out) {
#pragma omp simd
  for (std::size_t j = 0; j < out.size(); ++j) {
    out[j] = std::max(std::min(a[j], b[j]), std::min(std::max(a[j], b[j]), c[j]));
  }
}

}  // namespace

double dot(std::span<const double> a, std::span<const double> b) { return dot_loop(a, b); }

double sum(std::span<const double> values) { return sum_loop(values); }

double max_abs(std::span<const double> values) { return max_abs_loop(values); }

void add_scaled(std::span<double> y, double factor, std::span<const double> x) {
  add_scaled_loop(y, factor, x);
}

void scale(std::span<double> values, double factor) { scale_loop(values, factor); }

void take_median(std::span<const double> a, std::span<const double> b, std::span<const double> c,
                 std::span<double> out) {
  take_median_loop(a, b, c, out);
}

double normalise(std::span<double> values) {
  const double length = std::sqrt(squared_norm(values));
  if (length > 0) scale(values, 1 / length);
  return length;
}

}  // namespace popgeom

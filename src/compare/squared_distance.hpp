// The float64 distance that settles every order, for inlining into vectorised loops.
#pragma once

#include "core/vectorise.hpp"
#include "popgeom/matrix.hpp"

namespace popgeom {

inline constexpr Index kDistanceLanes = 32;

// Each lane sums its own coordinates, so equal pairs of points give equal bits wherever they lie.
POPGEOM_INLINE double squared_distance_inline(const double* a, const double* b, Index size) {
  double lanes[kDistanceLanes] = {};
  Index first = 0;
  for (; first + kDistanceLanes <= size; first += kDistanceLanes) {
#pragma omp simd
    for (Index j = 0; j < kDistanceLanes; ++j) {
      const double difference = a[first + j] - b[first + j];
      lanes[j] += difference * difference;
    }
  }
  double eight[8];
  double four[4];
  double two[2];
#pragma omp simd
  for (Index j = 0; j < 8; ++j) {
    eight[j] = (lanes[j] + lanes[j + 8]) + (lanes[j + 16] + lanes[j + 24]);
  }
#pragma omp simd
  for (Index j = 0; j < 4; ++j) four[j] = eight[j] + eight[j + 4];
#pragma omp simd
  for (Index j = 0; j < 2; ++j) two[j] = four[j] + four[j + 2];
  double total = two[0] + two[1];
  for (; first < size; ++first) total += (a[first] - b[first]) * (a[first] - b[first]);
  return total;
}

}  // namespace popgeom

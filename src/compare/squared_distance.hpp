// The distance that settles every order, for inlining into vectorised loops.
#pragma once

#include "core/vectorise.hpp"
#include "popgeom/matrix.hpp"

namespace popgeom {

// Halves the lanes until one is left, in an order that vectorises.
template <class T, Index kLanes>
POPGEOM_INLINE T fold_lanes(const T* lanes) {
  if constexpr (kLanes == 1) {
    return lanes[0];
  } else {
    T halves[kLanes / 2];
#pragma omp simd
    for (Index j = 0; j < kLanes / 2; ++j) halves[j] = lanes[j] + lanes[j + kLanes / 2];
    return fold_lanes<T, kLanes / 2>(halves);
  }
}

// Each lane sums its own coordinates, so equal pairs of points give equal bits wherever they lie.
template <class T>
POPGEOM_INLINE double squared_distance_inline(const T* a, const T* b, Index size) {
  constexpr Index kLanes = 256 / sizeof(T);
  T lanes[kLanes] = {};
  Index first = 0;
  for (; first + kLanes <= size; first += kLanes) {
#pragma omp simd
    for (Index j = 0; j < kLanes; ++j) {
      const T difference = a[first + j] - b[first + j];
      lanes[j] += difference * difference;
    }
  }
  double total = fold_lanes<T, kLanes>(lanes);
  for (; first < size; ++first) total += (a[first] - b[first]) * (a[first] - b[first]);
  return total;
}

}  // namespace popgeom

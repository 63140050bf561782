// The distance that settles every order, for inlining into vectorised loops.
#pragma once

#include "linalg/lanes.hpp"

namespace popgeom {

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

// The last step of a sum that was kept in the lanes of a vector.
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

}  // namespace popgeom

// The inner loops over rows that were rounded to int16, for each instruction set. Their integer
// products are the same.
#pragma once

#include <cstdint>
#include <vector>

#include "popgeom/matrix.hpp"

namespace popgeom {

// A panel holds 16 rows: for each pair of features in turn, the two int16 of every row.
inline constexpr Index kPanelRows = 16;
inline constexpr Index kPanelStep = 2 * kPanelRows;
// A tile of products is computed in patches.
inline constexpr Index kTileSide = 384;
inline constexpr Index kPatchRows = kPanelRows / 2;
inline constexpr Index kPatchCols = 3 * kPanelRows;

// Consecutive rows over one chunk of features. A row's integers count in its own step.
struct PackedRows {
  const std::int16_t* values;
  const float* steps;
};

// Consecutive rows' squared lengths, and the squared distances within which they want candidates.
struct Reach {
  const float* norms;
  const float* limits;
};

inline float screened_distance(float norm, float other_norm, float product) {
  return (norm + other_norm) - 2 * product;
}

struct TileKernel {
  const char* name;
  bool beats_blas;  // In float64.
  // Adds a patch of products to `out`, whose rows are kTileSide apart, or replaces it.
  void (*multiply)(PackedRows left, PackedRows right, Index pairs, bool add, float* out);
  // Writes first_place + j for each j below `count` at which one row's screened distance is within
  // its own limit or the other's, and returns the end. It may read and write a panel further.
  std::int32_t* (*select)(const float* products, Reach own, Reach others, int count,
                          int first_place, std::int32_t* places);
};

// Those that this build and processor can run, the fastest first.
std::vector<TileKernel> tile_kernels();

}  // namespace popgeom

// Rows rounded to int16, whose products the processor makes up to four times as fast as float64's.
#pragma once

#include "linalg/tile_kernel.hpp"
#include "popgeom/job.hpp"

namespace popgeom {

// Features are rounded in chunks, each row's with a step of its own, as fine as lets the product of
// two chunks fit an int32.
inline constexpr Index kChunkWidth = 256;
// A chunk's length in steps. Rounding adds at most 8, and the square stays below 2^31.
inline constexpr double kChunkLength = 46'300;
// Products of smaller steps would underflow, so such a chunk counts as zero.
inline constexpr double kSmallestStep = 0x1p-60;

// Squared lengths, summed over a row's chunks.
struct RoundedRow {
  double length = 0;  // Of the row as rounded.
  double error = 0;   // Of what rounding changed.
  double lost = 0;    // Of the chunks that count as zero.
};

// The rows on one side of a tile.
struct TileRows {
  Index first = 0;
  Index size = 0;
};

inline Index round_up(Index count, Index unit) { return (count + unit - 1) / unit * unit; }

class IntegerRows {
 public:
  // `rows` is a whole number of patches, and `capacity` the most features held at a time.
  IntegerRows(Index rows, Index capacity);

  // Makes way for this many new features. Every panel must then be set.
  void set_width(Index width) { width_ = width; }
  Index width() const { return width_; }

  // Sets whole chunks, from `first_col` on, of the panel that starts at `first_row`, and adds to
  // each row's `totals`. Where `values` has fewer rows than a panel, the rest are zero.
  void set_panel(Index first_row, Index first_col, MatrixView<const double> values,
                 RoundedRow* totals);

  // Adds a tile of products to `products`, or replaces it. On the diagonal, only the patches that
  // reach below it are made.
  void multiply(const TileKernel& kernel, TileRows left, TileRows right, bool add, float* products,
                const Job& job) const;

 private:
  Index pairs(Index chunk) const {
    return (std::min(kChunkWidth, width_ - chunk * kChunkWidth) + 1) / 2;
  }
  Index place(Index row, Index chunk) const;
  PackedRows packed(Index first_row, Index chunk) const {
    return {values_.data() + place(first_row, chunk), &steps_(chunk, first_row)};
  }

  Index width_ = 0;
  Matrix<std::int16_t> values_;
  Matrix<float> steps_;
};

}  // namespace popgeom

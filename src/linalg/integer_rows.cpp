// The integers lie chunk by chunk, so that a tile's share of one chunk is contiguous.
#include "linalg/integer_rows.hpp"

#include <cmath>
#include <cstring>

#include "core/vectorise.hpp"

namespace popgeom {
namespace {

constexpr double kLargestInteger = 32'760;
// Products of larger steps would overflow.
constexpr double kLargestStep = 0x1p40;

// Returns the step.
POPGEOM_VECTORISED float round_chunk(const double* values, Index size, std::int16_t* out,
                                     RoundedRow& totals) {
  double squares = 0;
  double peak = 0;
#pragma omp simd reduction(+ : squares) reduction(max : peak)
  for (Index j = 0; j < size; ++j) {
    const double value = std::abs(values[j]);
    squares += value * value;
    peak = value > peak ? value : peak;
  }
  const double finest = std::max(std::sqrt(squares) / kChunkLength, peak / kLargestInteger);
  if (finest < kSmallestStep || finest > kLargestStep) {
    totals.lost += squares;
    return 0;
  }
  const double step = static_cast<float>(finest);
  const double to_steps = 1 / step;
  double length = 0;
  double error = 0;
#pragma omp simd reduction(+ : length, error)
  for (Index j = 0; j < size; ++j) {
    const double exact = values[j] * to_steps;
    const auto whole = static_cast<std::int32_t>(exact + std::copysign(0.5, exact));
    out[j] = static_cast<std::int16_t>(whole);
    length += static_cast<double>(whole) * whole;
    error += (exact - whole) * (exact - whole);
  }
  totals.length += length * step * step;
  totals.error += error * step * step;
  return static_cast<float>(step);
}

POPGEOM_VECTORISED void interleave(const std::int16_t* rows, Index pairs, std::int16_t* panel) {
  for (Index p = 0; p < pairs; ++p) {
    for (Index i = 0; i < kPanelRows; ++i) {
      std::memcpy(panel + p * kPanelStep + 2 * i, rows + i * kChunkWidth + 2 * p,
                  2 * sizeof(*panel));
    }
  }
}

}  // namespace

IntegerRows::IntegerRows(Index rows, Index capacity)
    : values_(rows, round_up(capacity, 2)),
      steps_(round_up(capacity, kChunkWidth) / kChunkWidth, rows, 0) {}

Index IntegerRows::place(Index row, Index chunk) const {
  return chunk * kChunkWidth * values_.rows() + row / kPanelRows * pairs(chunk) * kPanelStep +
         row % kPanelRows * 2;
}

void IntegerRows::set_panel(Index first_row, Index first_col, MatrixView<const double> values,
                            RoundedRow* totals) {
  for (Index col = 0; col < values.cols; col += kChunkWidth) {
    const Index chunk = (first_col + col) / kChunkWidth;
    std::int16_t integers[kPanelRows * kChunkWidth] = {};
    for (Index i = 0; i < values.rows; ++i) {
      steps_(chunk, first_row + i) =
          round_chunk(&values(i, col), std::min(kChunkWidth, values.cols - col),
                      integers + i * kChunkWidth, totals[i]);
    }
    interleave(integers, pairs(chunk), values_.data() + place(first_row, chunk));
  }
}

void IntegerRows::multiply(const TileKernel& kernel, TileRows left, TileRows right, bool add,
                           float* products, const Job& job) const {
  for (Index chunk = 0; chunk * kChunkWidth < width_; ++chunk) {
    const Index count = pairs(chunk);
    for (Index j = 0; j < right.size; j += kPatchCols) {
      const PackedRows columns = packed(right.first + j, chunk);
      for (Index i = left.first == right.first ? j : 0; i < left.size; i += kPatchRows) {
        // The next patch's columns arrive meanwhile.
        for (Index line = 0; line < 8; ++line) {
          POPGEOM_PREFETCH(columns.values + (3 * count + i + line) * kPanelStep, 0, 2);
        }
        kernel.multiply(packed(left.first + i, chunk), columns, count, add || chunk > 0,
                        products + i * kTileSide + j);
      }
    }
    if (chunk % 16 == 15) job.checkpoint();
  }
}

}  // namespace popgeom

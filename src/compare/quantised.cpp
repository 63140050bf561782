// Points are rounded about their middle, so that a shared offset uses up none of the 16 bits.
#include "compare/quantised.hpp"

#include <cstring>

#include "stats/summary.hpp"

namespace popgeom {
namespace {

// The longest point is scaled to this, which leaves float32 room for much shorter ones.
constexpr double kLongest = 0x1p40;
// A chunk's length in steps. Rounding adds at most 8, and the square stays below 2^31.
constexpr double kChunkLength = 46'300;
constexpr double kLargestInteger = 32'760;
// Products of smaller steps would underflow, so such a chunk counts as zero.
constexpr double kSmallestStep = 0x1p-60;
constexpr Index kReadWidth = 4 * kChunkWidth;

struct Rounded {
  float step = 0;
  double squared_length = 0;
  double squared_error = 0;
};

POPGEOM_VECTORISED Rounded round_chunk(const double* values, const double* middle, Index size,
                                       double factor, std::int16_t* out) {
  double squares = 0;
  double peak = 0;
#pragma omp simd reduction(+ : squares) reduction(max : peak)
  for (Index j = 0; j < size; ++j) {
    const double value = std::abs(values[j] - middle[j]) * factor;
    squares += value * value;
    peak = value > peak ? value : peak;
  }
  const auto step =
      static_cast<float>(std::max(std::sqrt(squares) / kChunkLength, peak / kLargestInteger));
  if (step < kSmallestStep) return {};
  const double to_steps = factor / step;
  double length = 0;
  double error = 0;
#pragma omp simd reduction(+ : length, error)
  for (Index j = 0; j < size; ++j) {
    const double exact = (values[j] - middle[j]) * to_steps;
    const auto whole = static_cast<std::int32_t>(exact + std::copysign(0.5, exact));
    out[j] = static_cast<std::int16_t>(whole);
    length += static_cast<double>(whole) * whole;
    error += (exact - whole) * (exact - whole);
  }
  return {step, length * square(step), error * square(step)};
}

Index round_up(Index count, Index unit) { return (count + unit - 1) / unit * unit; }

}  // namespace

Quantised::Quantised(const Points& points, Index width, std::span<const Index> pilots)
    : points_(points),
      pilots_(pilots),
      first_pilot_(round_up(points.rows(), kPatchCols)),
      padded_rows_(first_pilot_ + std::ssize(pilots)),
      capacity_(width),
      values_(padded_rows_, round_up(width, 2)),
      steps_(round_up(width, kChunkWidth) / kChunkWidth, padded_rows_, 0),
      squared_lengths_(padded_rows_),
      squared_errors_(padded_rows_),
      norms_(padded_rows_) {}

// Chunk by chunk, so that a tile's share of one chunk is contiguous.
Index Quantised::place(Index row, Index chunk) const {
  return chunk * kChunkWidth * padded_rows_ + row / kPanelRows * pairs(chunk) * kPanelStep +
         row % kPanelRows * 2;
}

void Quantised::load_panel(Index first_row, Index first_col, std::span<const double> middle) {
  const double factor = points_.longest() > 0 ? kLongest / points_.longest() : 1;
  std::vector<Index> which;
  for (Index row = first_row; row < first_row + kPanelRows; ++row) {
    if (row < points_.rows()) which.push_back(row);
    if (row >= first_pilot_) which.push_back(pilots_[row - first_pilot_]);
  }
  const Index real_rows = std::ssize(which);
  Matrix<double> buffer(real_rows, std::min(kReadWidth, width_));
  for (Index col = 0; col < width_; col += kChunkWidth) {
    if (col % kReadWidth == 0) {
      points_.read(which, first_col + col,
                   buffer.view().col_range(0, std::min(kReadWidth, width_ - col)));
    }
    const Index chunk = col / kChunkWidth;
    std::int16_t integers[kPanelRows][kChunkWidth] = {};
    for (Index i = 0; i < real_rows; ++i) {
      const Rounded rounded = round_chunk(&buffer(i, col % kReadWidth), &middle[col],
                                          std::min(kChunkWidth, width_ - col), factor, integers[i]);
      steps_(chunk, first_row + i) = rounded.step;
      squared_lengths_[first_row + i] += rounded.squared_length;
      squared_errors_[first_row + i] += rounded.squared_error;
    }
    std::int16_t* panel = values_.data() + place(first_row, chunk);
    for (Index p = 0, count = pairs(chunk); p < count; ++p) {
      for (Index i = 0; i < kPanelRows; ++i) {
        std::memcpy(panel + p * kPanelStep + 2 * i, &integers[i][2 * p], 2 * sizeof(*panel));
      }
    }
  }
}

void Quantised::load(Index first_col, const Job& job) {
  width_ = std::min(capacity_, points_.features() - first_col);
  std::vector<double> middle(width_);
  points_.read_middle(first_col, middle);
  job.parallel_ranges(padded_rows_, kPatchCols, [&](Index first, Index count) {
    for (Index row = first; row < first + count; row += kPanelRows) {
      load_panel(row, first_col, middle);
    }
  });
  if (first_col + width_ < points_.features()) return;
  for (Index row = 0; row < padded_rows_; ++row) {
    norms_[row] = static_cast<float>(squared_lengths_[row]);
    if (squared_lengths_[row] == 0) continue;
    longest_ = std::max(longest_, std::sqrt(squared_lengths_[row]));
    relative_error_ =
        std::max(relative_error_, std::sqrt(squared_errors_[row] / squared_lengths_[row]));
  }
}

// Two errors part a screened distance from the true one. Rounding moves a point of length a by at
// most `moved` a + `lost`, and so a distance by the sum of two such terms. Then float32 gets the
// squared distance between rounded points wrong by at most `arithmetic` (a^2 + b^2). The other
// point's length b is at most a plus the distance, so one outlier loosens no other row's limit.
float Quantised::limit(Index row, float kth) const {
  constexpr double kMargin = 1 + 1e-6;  // For float64's own rounding, and RankKeys'.
  const double all_chunks = std::ceil(ratio(points_.features(), kChunkWidth));
  const double arithmetic = (all_chunks + 8) * 0x1p-23;
  const double moved = relative_error_ + 1e-12;
  const double lost = kSmallestStep * kChunkLength * std::sqrt(all_chunks);
  const double a = std::sqrt(squared_lengths_[row]);

  const double root = std::sqrt(arithmetic);
  double b = std::min(longest_, a + (std::sqrt(kth) + 2 * root * a) / (1 - root));
  const double rounded_kth = std::sqrt(kth + arithmetic * (a * a + b * b));
  const double true_kth = kMargin * (rounded_kth + moved * (a + b) + 2 * lost);

  b = std::min(longest_, a + (true_kth + 2 * moved * a + 2 * lost) / (1 - moved));
  const double rounded_limit = true_kth + moved * (a + b) + 2 * lost;
  return static_cast<float>(kMargin * (square(rounded_limit) + arithmetic * (a * a + b * b)));
}

}  // namespace popgeom

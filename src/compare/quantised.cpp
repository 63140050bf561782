// Points are rounded about their middle, so that a shared offset uses up none of the 16 bits.
#include "compare/quantised.hpp"

#include "stats/summary.hpp"

namespace popgeom {
namespace {

// The longest point is scaled to this, which leaves float32 room for much shorter ones.
constexpr double kLongest = 0x1p40;
constexpr Index kReadWidth = 4 * kChunkWidth;

}  // namespace

Quantised::Quantised(const Points& points, Index width, std::span<const Index> pilots)
    : points_(points),
      pilots_(pilots),
      first_pilot_(round_up(points.rows(), kPatchCols)),
      padded_rows_(first_pilot_ + std::ssize(pilots)),
      capacity_(width),
      integers_(padded_rows_, width),
      rounded_(padded_rows_),
      norms_(padded_rows_) {}

void Quantised::load_panel(Index first_row, Index first_col, std::span<const double> middle) {
  const double factor = points_.longest() > 0 ? kLongest / points_.longest() : 1;
  std::vector<Index> which;
  for (Index row = first_row; row < first_row + kPanelRows; ++row) {
    if (row < points_.rows()) which.push_back(row);
    if (row >= first_pilot_) which.push_back(pilots_[row - first_pilot_]);
  }
  const Index width = integers_.width();
  Matrix<double> buffer(std::ssize(which), std::min(kReadWidth, width));
  for (Index col = 0; col < width; col += kReadWidth) {
    const auto values = buffer.view().col_range(0, std::min(kReadWidth, width - col));
    points_.read(which, first_col + col, values);
    for (Index i = 0; i < values.rows; ++i) {
      add_scaled(values.row(i), -1, middle.subspan(col));
      scale(values.row(i), factor);
    }
    integers_.set_panel(first_row, col, values, &rounded_[first_row]);
  }
}

void Quantised::load(Index first_col, const Job& job) {
  const Index width = std::min(capacity_, points_.features() - first_col);
  integers_.set_width(width);
  std::vector<double> middle(width);
  points_.read_middle(first_col, middle);
  job.parallel_ranges(padded_rows_, kPatchCols, [&](Index first, Index count) {
    for (Index row = first; row < first + count; row += kPanelRows) {
      load_panel(row, first_col, middle);
    }
  });
  if (first_col + width < points_.features()) return;
  for (Index row = 0; row < padded_rows_; ++row) {
    norms_[row] = static_cast<float>(rounded_[row].length);
    if (rounded_[row].length == 0) continue;
    longest_ = std::max(longest_, std::sqrt(rounded_[row].length));
    relative_error_ =
        std::max(relative_error_, std::sqrt(rounded_[row].error / rounded_[row].length));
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
  const double a = std::sqrt(rounded_[row].length);

  const double root = std::sqrt(arithmetic);
  double b = std::min(longest_, a + (std::sqrt(kth) + 2 * root * a) / (1 - root));
  const double rounded_kth = std::sqrt(kth + arithmetic * (a * a + b * b));
  const double true_kth = kMargin * (rounded_kth + moved * (a + b) + 2 * lost);

  b = std::min(longest_, a + (true_kth + 2 * moved * a + 2 * lost) / (1 - moved));
  const double rounded_limit = true_kth + moved * (a + b) + 2 * lost;
  return static_cast<float>(kMargin * (square(rounded_limit) + arithmetic * (a * a + b * b)));
}

}  // namespace popgeom

// Running means of many quantities, each of which only some draws see.
#pragma once

#include <span>
#include <vector>

#include "stats/summary.hpp"

namespace popgeom {

class Tally {
 public:
  explicit Tally(Index quantities) : counts_(quantities), sums_(quantities), squares_(quantities) {}

  // `values` is draws by quantities, and `place` gives each column's. Draws on one subset are
  // `pooled` into one value, since they are not independent.
  template <class Place>
  void add(MatrixView<const double> values, bool pooled, const Place& place) {
    if (values.rows == 0) return;
    std::vector<double> sums(values.cols), squares(values.cols);
    for (Index d = 0; d < values.rows; ++d) {
      const double* row = values.row(d).data();
#pragma omp simd
      for (Index k = 0; k < values.cols; ++k) {
        sums[k] += row[k];
        squares[k] += row[k] * row[k];
      }
    }
    const auto draws = static_cast<double>(values.rows);
    for (Index k = 0; k < values.cols; ++k) {
      const Index at = place(k);
      counts_[at] += pooled ? 1 : draws;
      sums_[at] += pooled ? sums[k] / draws : sums[k];
      squares_[at] += pooled ? square(sums[k] / draws) : squares[k];
    }
  }

  void add(const Tally& other) {
    add_scaled(counts_, 1, other.counts_);
    add_scaled(sums_, 1, other.sums_);
    add_scaled(squares_, 1, other.squares_);
  }

  // NaN for a quantity that was never seen, and the error also for one that was seen once.
  double mean(Index k) const { return sums_[k] / counts_[k]; }
  double se(Index k) const {
    if (counts_[k] < 2) return kUndefined;
    const double scatter = std::max(0.0, squares_[k] - sums_[k] * mean(k));
    return std::sqrt(scatter / (counts_[k] * (counts_[k] - 1)));
  }

 private:
  std::vector<double> counts_;
  std::vector<double> sums_;
  std::vector<double> squares_;
};

}  // namespace popgeom

// The inner products of wide rows from 16-bit integers, and the test of whether those will do.
#pragma once

#include <vector>

#include "linalg/integer_rows.hpp"

namespace popgeom {

// Whether rounding is likely to save time on this machine, and there is room for it.
bool worth_rounding(Index rows, Index features);

class RoundedProducts {
 public:
  // Takes blocks of at most `block_width` features. All products of the `exact` rows are float64.
  RoundedProducts(Index rows, Index block_width, std::vector<Index> exact,
                  const TileKernel& kernel);

  // For each block: start it with the exact rows' values, set every panel of rows, which threads
  // may do at once, and add it.
  void start_block(Matrix<double> exact_values);
  void set_panel(Index first_row, MatrixView<const double> values);
  void add_block(const Job& job);

  // Rows so like another that rounding would hide the difference, ascending.
  std::vector<Index> rows_with_near_copies() const;
  // Whether the rows reach, in every direction of their span, at least a hundred times as far as
  // rounding could have moved them, but for those between exact rows that are near copies.
  // Dependent rows and tight classes do not.
  bool resolves_every_direction(const Job& job) const;
  // In the lower triangle. Its diagonal is exact.
  const Matrix<double>& sums() const { return sums_; }

 private:
  double least_squared_reach() const;
  // For each row, the first that it is a near copy of, which may be itself.
  std::vector<Index> originals() const;

  TileKernel kernel_;
  IntegerRows integers_;
  Matrix<double> sums_;
  std::vector<RoundedRow> rounded_;
  std::vector<double> lengths_;  // Squared, before rounding.
  std::vector<Index> exact_;
  Matrix<double> exact_values_;
  Matrix<double> with_exact_;  // Rows by exact rows.
  Index blocks_ = 0;
};

}  // namespace popgeom

// Cholesky factorisations spread over a Job's threads.
#pragma once

#include <span>
#include <vector>

#include "popgeom/job.hpp"

namespace popgeom {

// Replaces the lower triangle with its factor. False if the matrix is not positive definite.
bool cholesky(const Job& job, MatrixView<double> matrix);
bool cholesky(const Job& job, MatrixView<float> matrix);

// Replaces a factor with inverse(factor factor'), whole.
void invert_from_factor(const Job& job, MatrixView<float> factor);

// The diagonal of that inverse alone.
std::vector<double> inverse_diagonal(const Job& job, MatrixView<const float> factor);

// Replaces `x` with the weights that make it out of the first rows of a lower triangle.
void back_substitute(MatrixView<const double> lower, std::span<double> x);

struct PivotedCholesky {
  Matrix<double> factor;     // Its row k belongs to row order[k]. One column for each pivot.
  std::vector<Index> order;  // The pivots come first.
};

// Factors a whole positive semi-definite matrix until what is left of each diagonal entry is at
// most its `floor`. Pivots follow the rows' own order where that is stable, not the largest
// diagonal as in LAPACK, so that similar matrices get similar factors.
PivotedCholesky pivoted_cholesky(const Job& job, MatrixView<const double> matrix,
                                 std::span<const double> floor, Index max_rank);

// The same for a matrix that is never held whole. `entries` writes those of a row in some columns.
using Entries = std::function<void(Index row, std::span<const Index> columns, std::span<double>)>;
PivotedCholesky pivoted_cholesky(const Job& job, const Entries& entries,
                                 std::span<const double> floor, Index max_rank);

}  // namespace popgeom

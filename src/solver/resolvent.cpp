// Only the diagonal blocks are inverted. A solve is then all products, as with the whole inverse,
// which would take three times as long to make.
#include "solver/resolvent.hpp"

#include "linalg/cholesky.hpp"
#include "linalg/products.hpp"
#include "linalg/thin_products.hpp"

namespace popgeom {
namespace {

constexpr Index kBlock = 384;

void copy_transposed(MatrixView<const float> from, MatrixView<float> to) {
  for (Index first = 0; first < from.rows; first += kFloatsInLine) {
    for (Index j = 0; j < from.cols; ++j) {
      for (Index i = first; i < std::min(from.rows, first + kFloatsInLine); ++i)
        to(j, i) = from(i, j);
    }
  }
}

void copy_rounded(MatrixView<const double> source, MatrixView<float> copy, const Job& job) {
  job.parallel_ranges(source.rows, 128, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      std::ranges::copy(source.row(i), copy.row(i).begin());
    }
  });
}

// Each strip of the result needs the triangle's columns only up to its own last.
void lower_gram_of_triangle(const Job& job, MatrixView<const float> rows, MatrixView<float> out) {
  job.parallel_ranges(rows.rows, kTriangleBlock, [&](Index first, Index count) {
    const auto below = rows.block(first, 0, rows.rows - first, std::min(rows.cols, first + count));
    gemm(below, transposed(below.row_range(0, count)), out.block(first, first, below.rows, count));
  });
}

}  // namespace

Resolvent::Resolvent(const PointProducts& points, const Job& job)
    : tall_(points.points().rows > 2 * points.points().cols) {
  const auto rows = points.points();
  const Index side = tall_ ? rows.cols : rows.rows;
  gram_ = Matrix<float>(side, side);
  factors_ = Matrix<float>(side, side);
  // Fresh memory is slow to touch, so rows that are needed only now borrow the factors'.
  const bool borrowing = !tall_ && rows.cols <= side;
  if (!borrowing) rows_ = Matrix<float>(rows.rows, rows.cols);
  const auto rounded = (borrowing ? factors_ : rows_).view().col_range(0, rows.cols);
  copy_rounded(rows, rounded, job);
  if (points.triangular() && !tall_) {
    lower_gram_of_triangle(job, rounded, gram_);
  } else {
    lower_gram(job, Operand<float>(rounded, tall_), gram_);
  }
  if (!tall_) rows_ = {};
}

bool Resolvent::factor(double rho, const Job& job) {
  rho_ = static_cast<float>(rho);
  job.parallel_ranges(gram_.rows(), 128, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      std::ranges::copy(gram_.row(i).first(i + 1), factors_.row(i).begin());
      factors_(i, i) += rho_;
    }
  });
  if (!cholesky(job, factors_)) return false;
  const Index side = factors_.rows();
  job.parallel_ranges(side, kBlock, [&](Index first, Index count) {
    const auto diagonal = factors_.view().block(first, first, count, count);
    const Index end = first + count;
    if (end < side) divide_right(factors_.view().block(end, first, side - end, count), diagonal);
    invert_from_factor(job, diagonal);
  });
  mirror_lower(job, factors_);
  return true;
}

void Resolvent::solve(MatrixView<const float> in, MatrixView<float> out, const Job& job) const {
  const Index side = factors_.rows();
  const Index lines = (in.rows + kFloatsInLine - 1) / kFloatsInLine;
  // The draws lie side by side, so that each entry of the factors multiplies a vector of them.
  Matrix<float> forward(side, lines * kFloatsInLine, 0);
  Matrix<float> back(side, forward.cols());
  copy_transposed(in, forward);
  const auto block_at = [&](Index first) { return std::min(kBlock, side - first); };
  for (Index first = kBlock; first < side; first += kBlock) {
    multiply_thin(job, factors_.view().block(first, 0, block_at(first), first),
                  forward.view().row_range(0, first),
                  forward.view().row_range(first, block_at(first)), -1, 1);
  }
  for (Index first = (side - 1) / kBlock * kBlock; first >= 0; first -= kBlock) {
    const Index count = block_at(first);
    const Index end = first + count;
    const auto solved = back.view().row_range(first, count);
    multiply_thin(job, factors_.view().block(first, first, count, count),
                  forward.view().row_range(first, count), solved);
    if (end == side) continue;
    multiply_thin(job, factors_.view().block(first, end, count, side - end),
                  back.view().row_range(end, side - end), solved, -1, 1);
  }
  copy_transposed(back.view().col_range(0, in.rows), out);
}

void Resolvent::apply(MatrixView<const float> in, MatrixView<float> out, const Job& job) const {
  if (!tall_) return solve(in, out, job);
  Matrix<float> projected(in.rows, rows_.cols());
  Matrix<float> solved(in.rows, rows_.cols());
  multiply(job, in, rows_, projected);
  solve(projected, solved, job);
  for (Index d = 0; d < in.rows; ++d) std::ranges::copy(in.row(d), out.row(d).begin());
  multiply(job, solved, transposed(rows_), out, -1 / rho_, 1 / rho_);
}

}  // namespace popgeom

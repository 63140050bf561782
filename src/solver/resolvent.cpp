// An explicit inverse, because a product runs far faster than two triangular solves.
#include "solver/resolvent.hpp"

#include "linalg/cholesky.hpp"
#include "linalg/products.hpp"
#include "linalg/thin_products.hpp"

namespace popgeom {
namespace {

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
  inverse_ = Matrix<float>(side, side);
  // Fresh memory is slow to touch, so rows that are needed only now borrow the inverse's.
  const bool borrowing = !tall_ && rows.cols <= side;
  if (!borrowing) rows_ = Matrix<float>(rows.rows, rows.cols);
  const auto rounded = (borrowing ? inverse_ : rows_).view().col_range(0, rows.cols);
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
      std::ranges::copy(gram_.row(i).first(i + 1), inverse_.row(i).begin());
      inverse_(i, i) += rho_;
    }
  });
  if (!cholesky(job, inverse_)) return false;
  invert_from_factor(job, inverse_);
  return true;
}

void Resolvent::apply(MatrixView<const float> in, MatrixView<float> out, const Job& job) const {
  if (!tall_) {
    multiply_few(job, in, inverse_, out);
    return;
  }
  Matrix<float> projected(in.rows, rows_.cols());
  Matrix<float> solved(in.rows, rows_.cols());
  multiply(job, in, rows_, projected);
  multiply_few(job, projected, inverse_, solved);
  for (Index d = 0; d < in.rows; ++d) std::ranges::copy(in.row(d), out.row(d).begin());
  multiply(job, solved, transposed(rows_), out, -1 / rho_, 1 / rho_);
}

}  // namespace popgeom

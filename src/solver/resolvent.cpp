// An explicit inverse, because a product runs far faster than two triangular solves.
#include "solver/resolvent.hpp"

#include "linalg/cholesky.hpp"
#include "linalg/products.hpp"

namespace popgeom {
namespace {

template <class T>
Matrix<float> single_precision_copy(MatrixView<const T> source, const Job& job) {
  Matrix<float> copy(source.rows, source.cols);
  job.parallel_ranges(source.rows, 128, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      std::ranges::copy(source.row(i), copy.row(i).begin());
    }
  });
  return copy;
}

}  // namespace

Resolvent::Resolvent(MatrixView<const double> rows, const Job& job)
    : tall_(rows.rows > 2 * rows.cols), rows_(single_precision_copy(rows, job)) {
  const Operand<float> side(rows_, tall_);
  gram_ = Matrix<float>(side.rows(), side.rows());
  lower_gram(job, side, gram_);
  mirror_lower(job, gram_);
  if (!tall_) rows_ = {};
}

bool Resolvent::factor(double rho, const Job& job) {
  rho_ = static_cast<float>(rho);
  inverse_ = {};
  Matrix<float> shifted = single_precision_copy<float>(gram_, job);
  for (Index i = 0; i < shifted.rows(); ++i) shifted(i, i) += rho_;
  if (!cholesky(job, shifted)) return false;
  inverse_ = cholesky_inverse(job, shifted);
  return true;
}

void Resolvent::apply(MatrixView<const float> in, MatrixView<float> out, const Job& job) const {
  if (!tall_) {
    multiply(job, in, transposed(inverse_), out);
    return;
  }
  Matrix<float> projected(in.rows, rows_.cols());
  Matrix<float> solved(in.rows, rows_.cols());
  multiply(job, in, rows_, projected);
  multiply(job, projected, transposed(inverse_), solved);
  for (Index d = 0; d < in.rows; ++d) std::ranges::copy(in.row(d), out.row(d).begin());
  multiply(job, solved, transposed(rows_), out, -1 / rho_, 1 / rho_);
}

}  // namespace popgeom

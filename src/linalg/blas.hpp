// BLAS and LAPACK on row-major views, on the calling thread. products.hpp has the threaded forms.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "popgeom/matrix.hpp"

namespace popgeom {

// A factor of a product: a matrix or its transpose.
template <class T>
struct Operand {
  MatrixView<const T> stored;
  bool transposed = false;

  Operand(MatrixView<const T> matrix, bool transpose = false)
      : stored(matrix), transposed(transpose) {}
  Operand(MatrixView<T> matrix) : stored(matrix) {}
  Operand(const Matrix<T>& matrix) : stored(matrix) {}

  Index rows() const { return transposed ? stored.cols : stored.rows; }
  Index cols() const { return transposed ? stored.rows : stored.cols; }
  Operand transpose() const { return {stored, !transposed}; }
  Operand row_range(Index first, Index count) const {
    return {transposed ? stored.col_range(first, count) : stored.row_range(first, count),
            transposed};
  }
  Operand col_range(Index first, Index count) const {
    return transpose().row_range(first, count).transpose();
  }
};

inline Operand<double> transposed(Operand<double> matrix) { return matrix.transpose(); }
inline Operand<float> transposed(Operand<float> matrix) { return matrix.transpose(); }

// c = alpha a b + beta c.
void gemm(Operand<double> a, Operand<double> b, MatrixView<double> c, double alpha = 1,
          double beta = 0);
void gemm(Operand<float> a, Operand<float> b, MatrixView<float> c, float alpha = 1, float beta = 0);

// The lower triangle of c = alpha a a' + beta c.
void syrk(Operand<double> a, MatrixView<double> c, double alpha = 1, double beta = 0);
void syrk(Operand<float> a, MatrixView<float> c, float alpha = 1, float beta = 0);

// y = alpha a x + beta y.
void gemv(Operand<double> a, std::span<const double> x, std::span<double> y, double alpha = 1,
          double beta = 0);

// b = b inverse(triangle), where `triangle` is a lower triangular matrix or its transpose.
void divide_right(MatrixView<double> b, Operand<double> triangle);
void divide_right(MatrixView<float> b, Operand<float> triangle);

// Replaces the lower triangle with its Cholesky factor. False if it is not positive definite.
bool potrf(MatrixView<double> matrix);
bool potrf(MatrixView<float> matrix);

// x = inverse(factor factor') x.
void cholesky_solve(MatrixView<const double> factor, std::span<double> x);

// The eigenvalues, ascending, of the symmetric matrix in the lower triangle. The eigenvectors
// replace the matrix, one in each row.
std::vector<double> symmetric_eigen(MatrixView<double> matrix);

// The eigenvalues alone, ascending, of a whole symmetric matrix, which is overwritten. `pause` is
// called every few columns.
std::vector<double> symmetric_eigenvalues(MatrixView<double> matrix,
                                          const std::function<void()>& pause);

}  // namespace popgeom

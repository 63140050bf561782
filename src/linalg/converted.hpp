// Copies of a matrix in another type, and of two matrices as one.
#pragma once

#include "popgeom/matrix.hpp"

namespace popgeom {

template <class T>
Matrix<T> converted(const Matrix<double>& matrix) {
  Matrix<T> result(matrix.rows(), matrix.cols());
  std::ranges::transform(matrix.values(), result.data(),
                         [](double x) { return static_cast<T>(x); });
  return result;
}

// Either may have no rows.
inline Matrix<double> stacked(const Matrix<double>& above, const Matrix<double>& below) {
  Matrix<double> result(above.rows() + below.rows(), std::max(above.cols(), below.cols()));
  std::ranges::copy(below.values(), std::ranges::copy(above.values(), result.data()).out);
  return result;
}

}  // namespace popgeom

// The caller's numbers where they lie: any real type, order or stride, never copied whole.
#pragma once

#include <span>

#include "popgeom/matrix.hpp"

namespace popgeom {

enum class ElementType {
  kFloat64,
  kFloat32,
  kFloat16,
  kBFloat16,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64
};

// Larger values would overflow sums of squares.
inline constexpr double kMaxMagnitude = 1e100;

// Samples by features. Strides count elements, and may be negative or zero.
struct ArrayView {
  const void* data = nullptr;
  ElementType type = ElementType::kFloat64;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 1;

  ArrayView() = default;
  ArrayView(MatrixView<const double> matrix)
      : data(matrix.data), rows(matrix.rows), cols(matrix.cols), row_stride(matrix.stride) {}
  ArrayView(const Matrix<double>& matrix) : ArrayView(matrix.view()) {}
  // Contiguous, one sample after another.
  ArrayView(const double* values, Index samples, Index features)
      : data(values), rows(samples), cols(features), row_stride(features) {}
  ArrayView(const float* values, Index samples, Index features)
      : data(values),
        type(ElementType::kFloat32),
        rows(samples),
        cols(features),
        row_stride(features) {}

  // The relative spacing of the stored type's numbers; 0 for integers, which are exact.
  double epsilon() const;

  // out(i, j) = this(which[i], first_col + j). On meeting NaN, infinity or a value beyond
  // kMaxMagnitude it throws std::invalid_argument with the array's first such entry and their
  // count.
  void read(std::span<const Index> which, Index first_col, MatrixView<double> out) const;
  // The same for chosen columns: out(i, j) = this(which[i], columns[j]).
  void read(std::span<const Index> which, std::span<const Index> columns,
            MatrixView<double> out) const;
  // Part of one row, whatever its values.
  void read_unchecked(Index row, Index first_col, std::span<double> out) const;
};

}  // namespace popgeom

// Each patch has as many sums as the processor can hold in registers.
#include "linalg/thin_products.hpp"

#include <array>
#include <cstring>

#include "core/vectorise.hpp"
#include "linalg/lanes.hpp"
#include "linalg/products.hpp"

namespace popgeom {
namespace {

// Past these, BLAS's copy pays for itself.
constexpr Index kMostFewRows = 96;
constexpr Index kMostRowsForProducts = 96;

constexpr Index kLine = 16;  // Floats in a cache line.
constexpr Index kLargeRows = 6;
constexpr Index kRowsOfTask = 16 * kLargeRows;

// Rows past the last repeat it, and their sums are dropped.
template <Index kCount, class T>
POPGEOM_INLINE std::array<const T*, kCount> rows_from(MatrixView<const T> matrix, Index first) {
  std::array<const T*, kCount> rows{};
  for (Index r = 0; r < kCount; ++r) rows[r] = &matrix(std::min(first + r, matrix.rows - 1), 0);
  return rows;
}

// `columns` holds the few rows side by side, and `out` is theirs from `first_few` on.
template <Index kWidth>
POPGEOM_INLINE void multiply_patch(MatrixView<const float> columns, Index first_few,
                                   MatrixView<const float> large, Index first,
                                   MatrixView<float> out) {
  const auto rows = rows_from<kLargeRows>(large, first);
  const float* side = &columns(0, first_few);
  float sums[kLargeRows][kWidth] = {};
  for (Index k = 0; k < large.cols; ++k, side += columns.stride) {
#pragma GCC unroll 6
    for (Index r = 0; r < kLargeRows; ++r) {
      const float value = rows[r][k];
#pragma omp simd
      for (Index j = 0; j < kWidth; ++j) sums[r][j] += value * side[j];
    }
  }
  float found[kLargeRows][kWidth];
  std::memcpy(found, sums, sizeof(sums));  // Or the sums would be kept in memory throughout.
  for (Index j = 0; j < std::min(kWidth, out.rows - first_few); ++j) {
    for (Index r = 0; r < std::min(kLargeRows, large.rows - first); ++r) {
      out(first_few + j, first + r) = found[r][j];
    }
  }
}

POPGEOM_VECTORISED void multiply_strip(MatrixView<const float> columns,
                                       MatrixView<const float> large, MatrixView<float> out,
                                       bool wide) {
  for (Index first = 0; first < large.rows; first += kLargeRows) {
    Index j = 0;
    for (; wide && j + 2 * kLine <= columns.cols; j += 2 * kLine) {
      multiply_patch<2 * kLine>(columns, j, large, first, out);
    }
    for (; j < columns.cols; j += kLine) multiply_patch<kLine>(columns, j, large, first, out);
  }
}

template <Index kHeight, Index kWidth, Index kLanes>
POPGEOM_INLINE void add_patches(MatrixView<const double> rows, MatrixView<double> out) {
  const Index whole = rows.cols / kLanes * kLanes;
  for (Index i = 0; i < rows.rows; i += kHeight) {
    for (Index j = 0; j < std::min(rows.rows, i + kHeight); j += kWidth) {
      const auto left = rows_from<kHeight>(rows, i);
      const auto right = rows_from<kWidth>(rows, j);
      double sums[kHeight * kWidth][kLanes] = {};
      for (Index k = 0; k < whole; k += kLanes) {
#pragma GCC unroll 25
        for (Index p = 0; p < kHeight * kWidth; ++p) {
#pragma omp simd
          for (Index lane = 0; lane < kLanes; ++lane) {
            sums[p][lane] += left[p / kWidth][k + lane] * right[p % kWidth][k + lane];
          }
        }
      }
      double totals[kHeight * kWidth];
#pragma GCC unroll 25
      for (Index p = 0; p < kHeight * kWidth; ++p) totals[p] = fold_lanes<double, kLanes>(sums[p]);
      for (Index a = 0; a < std::min(kHeight, rows.rows - i); ++a) {
        for (Index b = 0; b < std::min(kWidth, i + a + 1 - j); ++b) {
          double total = totals[a * kWidth + b];
          for (Index k = whole; k < rows.cols; ++k) total += left[a][k] * right[b][k];
          out(i + a, j + b) += total;
        }
      }
    }
  }
}

POPGEOM_VECTORISED void add_patches(MatrixView<const double> rows, MatrixView<double> out,
                                    bool wide) {
  if (wide) return add_patches<5, 5, 8>(rows, out);
  add_patches<4, 3, 4>(rows, out);
}

}  // namespace

VectorWidth vector_width() {
#ifdef POPGEOM_CLONES
  if (__builtin_cpu_supports("avx512vl")) return VectorWidth::kAvx512;
  if (__builtin_cpu_supports("avx2")) return VectorWidth::kAvx2;
#endif
  return VectorWidth::kNarrow;
}

void multiply_few(const Job& job, MatrixView<const float> few, MatrixView<const float> large,
                  MatrixView<float> out, VectorWidth width) {
  if (width == VectorWidth::kNarrow || few.rows > kMostFewRows) {
    return multiply(job, few, transposed(large), out);
  }
  Matrix<float> columns(few.cols, (few.rows + kLine - 1) / kLine * kLine, 0);
  for (Index k = 0; k < few.cols; ++k) {
    for (Index j = 0; j < few.rows; ++j) columns(k, j) = few(j, k);
  }
  job.parallel_ranges(large.rows, kRowsOfTask, [&](Index first, Index count) {
    multiply_strip(columns, large.row_range(first, count), out.col_range(first, count),
                   width == VectorWidth::kAvx512);
  });
}

void add_row_products(MatrixView<const double> rows, MatrixView<double> sums, VectorWidth width) {
  if (width == VectorWidth::kNarrow || rows.rows > kMostRowsForProducts) {
    return syrk(rows, sums, 1, 1);
  }
  add_patches(rows, sums, width == VectorWidth::kAvx512);
}

}  // namespace popgeom

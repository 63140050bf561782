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
constexpr Index kMostColumns = 128;
constexpr Index kMostRowsForProducts = 96;

constexpr Index kPatchHeight = 6;
constexpr Index kRowsOfTask = 8 * kPatchHeight;

struct ThinProduct {
  MatrixView<const float> a, b;
  MatrixView<float> c;
  float alpha, beta;
};

// Rows past the last repeat it, and their sums are dropped.
template <Index kCount, class T>
POPGEOM_INLINE std::array<const T*, kCount> rows_from(MatrixView<const T> matrix, Index first) {
  std::array<const T*, kCount> rows{};
  for (Index r = 0; r < kCount; ++r) rows[r] = &matrix(std::min(first + r, matrix.rows - 1), 0);
  return rows;
}

template <Index kWidth>
POPGEOM_INLINE void multiply_patch(const ThinProduct& product, Index first_row, Index first_col) {
  const auto [a, b, c, alpha, beta] = product;
  const auto rows = rows_from<kPatchHeight>(a, first_row);
  const float* side = &b(0, first_col);
  float sums[kPatchHeight][kWidth] = {};
  for (Index k = 0; k < a.cols; ++k, side += b.stride) {
#pragma GCC unroll 6
    for (Index r = 0; r < kPatchHeight; ++r) {
      const float value = rows[r][k];
#pragma omp simd
      for (Index j = 0; j < kWidth; ++j) sums[r][j] += value * side[j];
    }
  }
  float found[kPatchHeight][kWidth];
  std::memcpy(found, sums, sizeof(sums));  // Or the sums would be kept in memory throughout.
  for (Index r = 0; r < std::min(kPatchHeight, a.rows - first_row); ++r) {
    float* out = &c(first_row + r, first_col);
#pragma omp simd
    for (Index j = 0; j < kWidth; ++j)
      out[j] = alpha * found[r][j] + (beta == 0 ? 0 : beta * out[j]);
  }
}

POPGEOM_VECTORISED void multiply_strip(const ThinProduct& product, bool wide) {
  for (Index i = 0; i < product.c.rows; i += kPatchHeight) {
    Index j = 0;
    for (; wide && j + 2 * kFloatsInLine <= product.c.cols; j += 2 * kFloatsInLine) {
      multiply_patch<2 * kFloatsInLine>(product, i, j);
    }
    for (; j < product.c.cols; j += kFloatsInLine) multiply_patch<kFloatsInLine>(product, i, j);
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

void multiply_thin(const Job& job, MatrixView<const float> a, MatrixView<const float> b,
                   MatrixView<float> c, float alpha, float beta, VectorWidth width) {
  if (width == VectorWidth::kNarrow || b.cols > kMostColumns) {
    return multiply(job, a, b, c, alpha, beta);
  }
  job.parallel_ranges(a.rows, kRowsOfTask, [&](Index first, Index count) {
    multiply_strip({a.row_range(first, count), b, c.row_range(first, count), alpha, beta},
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

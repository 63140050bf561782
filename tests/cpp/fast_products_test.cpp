// The products that do not go through BLAS, against those that do.
#include <gtest/gtest.h>

#include <cmath>

#include "data/rounded_products.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/converted.hpp"
#include "linalg/products.hpp"
#include "linalg/thin_products.hpp"
#include "planted.hpp"
#include "solver/cone.hpp"
#include "solver/resolvent.hpp"

namespace popgeom {
namespace {

constexpr std::array kWidths{VectorWidth::kNarrow, VectorWidth::kAvx2, VectorWidth::kAvx512};

template <class T>
double worst_difference(const Matrix<T>& found, const Matrix<double>& expected,
                        bool lower = false) {
  double worst = 0;
  for (Index i = 0; i < expected.rows(); ++i) {
    for (Index j = 0; j < (lower ? i + 1 : expected.cols()); ++j) {
      const double difference = std::abs(found(i, j) - expected(i, j));
      if (!(difference <= worst)) worst = difference;
    }
  }
  return worst;
}

Matrix<double> triangle(Index rows, Index cols) {
  Matrix<double> points = planted::gaussian(rows, cols);
  for (Index i = 0; i < cols; ++i) scale(points.row(i).subspan(i + 1), 0);
  for (Index i = 0; i < rows; ++i) normalise(points.row(i));
  return points;
}

TEST(ThinProducts, EveryWidthMatchesBlasAtEveryEdge) {
  const Job job(2);
  for (const VectorWidth width : kWidths) {
    for (const auto& [rows, depth, cols] :
         {std::array<Index, 3>{1, 1, 16}, {53, 37, 48}, {7, 90, 32}}) {
      const Matrix<double> a = planted::gaussian(rows, depth, 1);
      const Matrix<double> b = planted::gaussian(depth, cols, 2);
      Matrix<double> expected = planted::gaussian(rows, cols, 3);
      Matrix<float> found = converted<float>(expected);
      gemm(a, b, expected, -1, 2);
      multiply_thin(job, converted<float>(a), converted<float>(b), found, -1, 2, width);
      EXPECT_LT(worst_difference(found, expected), 1e-4);

      Matrix<double> sums(rows, rows, 0.0);
      add_row_products(a, sums, width);
      EXPECT_LT(worst_difference(sums, gram(job, a), true), 1e-12);
    }
  }
}

TEST(PointProducts, SkipATrianglesZerosAndNothingElse) {
  const Job job(2);
  const Matrix<double> points = triangle(203, 200);
  const PointProducts products(points);
  ASSERT_TRUE(products.triangular());
  EXPECT_FALSE(PointProducts(planted::gaussian(5, 4)).triangular());
  const Matrix<double> weights = planted::gaussian(3, 203, 1);
  Matrix<double> mixed(3, 200), expected(3, 200), heights(3, 203), expected_heights(3, 203);
  products.mix(job, weights, mixed);
  gemm(weights, points, expected);
  EXPECT_LT(worst_difference(mixed, expected), 1e-12);
  products.heights(job, mixed, heights);
  gemm(mixed, transposed(points), expected_heights);
  EXPECT_LT(worst_difference(heights, expected_heights), 1e-12);
}

TEST(Resolvent, UndoesTheShiftedProductsAcrossSeveralBlocks) {
  const Job job(2);
  for (Matrix<double> points :
       {triangle(790, 780), planted::gaussian(20, 30), planted::gaussian(90, 7)}) {
    for (Index i = 0; i < points.rows(); ++i) normalise(points.row(i));
    const Matrix<double> x = planted::gaussian(3, points.rows(), 1);
    Matrix<double> pushed = x;
    gemm(x, gram(job, points), pushed, 1, 0.5);
    Resolvent resolvent(PointProducts(points), job);
    ASSERT_TRUE(resolvent.factor(0.5, job));
    Matrix<float> found(3, points.rows());
    resolvent.apply(converted<float>(pushed), found, job);
    EXPECT_LT(worst_difference(found, x), 1e-3);
  }
}

TEST(Cholesky, InverseDiagonalIsThatOfTheInverse) {
  const Job job(2);
  for (const Index size : {1, 32, 77}) {
    Matrix<float> factor = converted<float>(gram(job, planted::gaussian(size, 200)));
    ASSERT_TRUE(cholesky(job, factor));
    const std::vector<double> diagonal = inverse_diagonal(job, factor);
    invert_from_factor(job, factor);
    for (Index i = 0; i < size; ++i) EXPECT_NEAR(diagonal[i] / factor(i, i), 1, 1e-4);
  }
}

TEST(Cone, AfterARestartGivesTheDigitsOfANewOne) {
  const Job job(2);
  const Matrix<double> points = planted::gaussian(170, 165);
  const Matrix<double> targets = planted::gaussian(2, 165, 1);
  Cone used(points, ConeMethod::kAutomatic, job);
  Matrix<double> first_point(1, 165);
  std::ranges::copy(points.row(0), first_point.data());
  used.project(first_point, {}, job);
  used.restart(job);
  EXPECT_EQ(used.project(targets, {}, job).values,
            Cone(points, ConeMethod::kAutomatic, job).project(targets, {}, job).values);
}

RoundedProducts rounded(const Matrix<double>& rows, const TileKernel& kernel,
                        std::vector<Index> exact = {}) {
  constexpr Index kWidth = 3 * kChunkWidth;
  RoundedProducts products(rows.rows(), kWidth, exact, kernel);
  for (Index col = 0; col < rows.cols(); col += kWidth) {
    const auto block = rows.view().col_range(col, std::min(kWidth, rows.cols() - col));
    Matrix<double> chosen(std::ssize(exact), block.cols);
    for (Index k = 0; k < chosen.rows(); ++k) std::ranges::copy(block.row(exact[k]), &chosen(k, 0));
    products.start_block(std::move(chosen));
    for (Index first = 0; first < block.rows; first += kPanelRows) {
      products.set_panel(first, block.row_range(first, std::min(kPanelRows, block.rows - first)));
    }
    products.add_block(Job(2));
  }
  return products;
}

TEST(RoundedProducts, EveryKernelIsGoodToAHundredThousandthOfTheLengths) {
  const Matrix<double> rows = planted::gaussian(53, 1801);
  for (const TileKernel& kernel : tile_kernels()) {
    const RoundedProducts products = rounded(rows, kernel);
    EXPECT_LT(worst_difference(products.sums(), gram(Job(), rows), true), 2e-5 * 1801)
        << kernel.name;
    EXPECT_TRUE(products.resolves_every_direction(Job()));
  }
}

TEST(RoundedProducts, RefuseDependentRowsAndScalesPastFloat32) {
  const TileKernel kernel = tile_kernels().front();
  Matrix<double> rows = planted::gaussian(20, 900);
  for (const double factor : {1e-30, 1e30}) {
    Matrix<double> scaled = rows;
    scale(scaled.values(), factor);
    EXPECT_FALSE(rounded(scaled, kernel).resolves_every_direction(Job()));
  }
  scale(rows.row(7), 1e-3);
  for (const Index other : {2, 3, 11}) add_scaled(rows.row(7), 1, rows.row(other));
  EXPECT_FALSE(rounded(rows, kernel).resolves_every_direction(Job()));
}

TEST(RoundedProducts, KeepTheDifferenceBetweenNearCopiesOnceTheyAreExact) {
  const TileKernel kernel = tile_kernels().front();
  Matrix<double> rows = planted::gaussian(20, 900);
  scale(rows.row(9), 1e-4);
  const double apart = squared_norm(rows.row(9));
  add_scaled(rows.row(9), 1, rows.row(4));
  const RoundedProducts first = rounded(rows, kernel);
  EXPECT_FALSE(first.resolves_every_direction(Job()));
  ASSERT_EQ(first.rows_with_near_copies(), (std::vector<Index>{4, 9}));
  const RoundedProducts second = rounded(rows, kernel, {4, 9});
  EXPECT_TRUE(second.resolves_every_direction(Job()));
  const Matrix<double>& sums = second.sums();
  EXPECT_NEAR((sums(4, 4) + sums(9, 9) - 2 * sums(9, 4)) / apart, 1, 1e-5);
}

}  // namespace
}  // namespace popgeom

// Products and factorisations against plain loops, and the random numbers against their
// distribution.
#include <gtest/gtest.h>

#include <cmath>

#include "linalg/cholesky.hpp"
#include "linalg/products.hpp"
#include "planted.hpp"
#include "stats/distributions.hpp"

namespace popgeom {
namespace {

double worst_product_error(const Matrix<double>& products, const Matrix<double>& rows) {
  double worst = 0;
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < rows.rows(); ++j) {
      worst = std::max(worst, std::abs(products(i, j) - dot(rows.row(i), rows.row(j))));
    }
  }
  return worst;
}

TEST(Products, TilesAndSlicesCoverTheWhole) {
  for (const auto& [rows, cols] : {std::pair{1, 1}, {450, 7}, {100, 4100}}) {
    const Matrix<double> a = planted::gaussian(rows, cols);
    EXPECT_LT(worst_product_error(gram(Job(3), a), a), 1e-10);
    Matrix<double> product(rows, rows);
    multiply(Job(3), a, transposed(a), product);
    EXPECT_LT(worst_product_error(product, a), 1e-10);
  }
}

TEST(PivotedCholesky, FindsAPlantedRankAndKeepsTheProducts) {
  const Job job(3);
  for (const Index rank : {1, 37, 260}) {
    const Matrix<double> products = gram(job, planted::gaussian(330, rank));
    const auto [factor, order] =
        pivoted_cholesky(job, products, std::vector<double>(330, 1e-9), 330);
    ASSERT_EQ(factor.cols(), rank);
    Matrix<double> points(330, rank);
    for (Index k = 0; k < 330; ++k) std::ranges::copy(factor.row(k), points.row(order[k]).begin());
    EXPECT_LT(worst_product_error(products, points), 1e-8);
  }
}

TEST(Random, NormalVariatesFollowTheNormalDistributionIntoTheTails) {
  std::vector<double> values(1'000'000);
  Random(0, "test").fill_normal(values);
  for (const double x : {-3.8, -3.0, -1.0, 0.0, 0.3, 2.0, 3.8}) {
    const double expected = normal_cdf(x);
    const auto below = std::ranges::count_if(values, [x](double value) { return value < x; });
    EXPECT_NEAR(below / 1e6, expected, 4 * std::sqrt(expected * (1 - expected) / 1e6)) << x;
  }
}

TEST(Distributions, StudentsMatchesItsClosedForms) {
  for (const double t : {0.01, 1.0, 30.0}) {
    EXPECT_NEAR(student_two_sided_p(t, 1), 1 - std::atan(t) / std::atan(1.0) / 2, 1e-12);
    EXPECT_NEAR(student_two_sided_p(t, 2), 1 - t / std::sqrt(2 + t * t), 1e-12);
    EXPECT_NEAR(student_critical_value(t / std::sqrt(2 + t * t), 2), t, 1e-8);
  }
}

}  // namespace
}  // namespace popgeom

// The solvers on problems whose answer is planted.
#include "solver/cone.hpp"

#include <gtest/gtest.h>

#include "linalg/blas.hpp"
#include "planted.hpp"
#include "solver/separability.hpp"

namespace popgeom {
namespace {

// The first `support` points lie on the plane where the last coordinate is 0 and the others below
// it. The target is their sum plus the last axis, so their sum is its projection.
void expect_planted_projection(Index points, Index dimensions, Index support, ConeMethod method,
                               double tolerance) {
  Matrix<double> rows = planted::gaussian(points, dimensions);
  Matrix<double> target(1, dimensions, 0.0);
  for (Index i = 0; i < points; ++i) {
    rows(i, dimensions - 1) = i < support ? 0 : -1 - std::abs(rows(i, dimensions - 1));
    if (i < support) add_scaled(target.row(0), 1, rows.row(i));
  }
  const double expected = squared_norm(target.row(0));
  target(0, dimensions - 1) = 10;
  const Job job(2);
  const Projections found = Cone(rows, method, job).project(target, {}, job);
  EXPECT_NEAR(found.values[0], expected, tolerance * expected);
  EXPECT_NEAR(found.weights(0, support - 1), 1, 100 * tolerance);
  EXPECT_EQ(found.weights(0, points - 1), 0);
  EXPECT_EQ(found.separated[0], 1);
}

TEST(Cone, ExactOnAGramMatrix) { expect_planted_projection(50, 30, 20, ConeMethod::kExact, 1e-10); }
TEST(Cone, ExactOnAWorkingSet) {
  expect_planted_projection(2500, 40, 25, ConeMethod::kExact, 1e-10);
}
TEST(Cone, BatchedWide) { expect_planted_projection(250, 300, 120, ConeMethod::kBatched, 1e-3); }
TEST(Cone, BatchedTall) { expect_planted_projection(500, 200, 90, ConeMethod::kBatched, 1e-3); }

TEST(Separability, APlantedHyperplaneAndAPlantedHull) {
  for (const Index points : {30, 600}) {
    Matrix<double> rows = planted::gaussian(points, 12);
    std::vector<double> signs(points);
    for (Index i = 0; i < points; ++i) signs[i] = rows(i, 3) > 0 ? 1 : -1;
    EXPECT_TRUE(is_separable(rows, signs, Job(2)));
    scale(rows.row(0), 0);
    for (const Index i : {1, 2}) add_scaled(rows.row(0), -signs[0] * signs[i], rows.row(i));
    EXPECT_FALSE(is_separable(rows, signs, Job(2)));
  }
}

}  // namespace
}  // namespace popgeom

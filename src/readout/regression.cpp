// Ridge from one eigendecomposition, and the kernel form of partial least squares that deflates
// only the cross products (Dayal and MacGregor 1997).
#include "readout/regression.hpp"

#include <cmath>

#include "linalg/lanczos.hpp"
#include "linalg/products.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr int kHalfDecades = 10;
constexpr double kCrossRounding = 1e-11;  // Of the cross products' first size.

Matrix<double> product(const Job& job, Operand<double> a, Operand<double> b) {
  Matrix<double> result(a.rows(), b.cols());
  multiply(job, a, b, result);
  return result;
}

// The direction whose products with the columns of `cross` are largest, at any length.
std::vector<double> leading_direction(const Matrix<double>& cross, const Job& job) {
  const bool few_units = cross.cols() < cross.rows();
  const Matrix<double> vector =
      leading_eigenpairs(job, gram(job, few_units ? transposed(cross) : Operand(cross)), 1).vectors;
  if (!few_units) return {vector.row(0).begin(), vector.row(0).end()};
  std::vector<double> direction(cross.rows());
  gemv(cross, vector.row(0), direction);
  return direction;
}

}  // namespace

Fit ridge(const RegressionData& data, const Job& job) {
  const Index rows = data.train.rows;
  const Index dimensions = data.train.cols;
  Matrix<double> axes = gram(job, transposed(data.train));
  const std::vector<double> spreads = symmetric_eigen(axes);
  const Matrix<double> turned = product(job, data.train, transposed(axes));
  const Matrix<double> cross = product(job, transposed(turned), data.responses);
  std::vector<double> inverses(dimensions);
  const auto weights_at = [&](double penalty) {
    Matrix<double> weights = cross;
    for (Index j = 0; j < dimensions; ++j) {
      inverses[j] = 1 / (spreads[j] + penalty);
      scale(weights.row(j), inverses[j]);
    }
    return weights;
  };
  double least = kInfinity;
  double best = 0;
  for (int power = -kHalfDecades; power <= kHalfDecades; ++power) {
    const double penalty = sum(spreads) * ratio(1, rows) * std::pow(10.0, power / 2.0);
    Matrix<double> residuals(data.responses);
    multiply(job, turned, weights_at(penalty), residuals, -1, 1);
    double error = 0;
    for (Index i = 0; i < rows; ++i) {
      double leverage = ratio(1, rows);
#pragma omp simd reduction(+ : leverage)
      for (Index j = 0; j < dimensions; ++j) leverage += square(turned(i, j)) * inverses[j];
      error += squared_norm(residuals.row(i)) / square(1 - leverage);
    }
    if (error < least) std::tie(least, best) = std::pair(error, penalty);
    job.checkpoint();
  }
  return {product(job, product(job, data.test, transposed(axes)), weights_at(best)), best};
}

Fit partial_least_squares(const RegressionData& data, Index components, const Job& job) {
  const Index dimensions = data.train.cols;
  const Index units = data.responses.cols;
  const Index most = std::min({components, dimensions, data.train.rows - 1});
  Matrix<double> cross = product(job, transposed(data.train), data.responses);
  const double first_size = normalise(cross.values());
  // A rotation takes a row to its component, which has unit length over the training rows.
  Matrix<double> rotations(most, dimensions), loadings(most, dimensions),
      unit_loadings(most, units);
  std::vector<double> component(data.train.rows);
  Index found = 0;
  for (; found < most && max_abs(cross.values()) > kCrossRounding; ++found) {
    const auto rotation = rotations.row(found);
    std::ranges::copy(leading_direction(cross, job), rotation.begin());
    normalise(rotation);
    for (Index k = 0; k < found; ++k) {
      add_scaled(rotation, -dot(loadings.row(k), rotation), rotations.row(k));
    }
    gemv(data.train, rotation, component);
    scale(rotation, 1 / normalise(component));
    gemv(transposed(data.train), component, loadings.row(found));
    gemv(transposed(cross), rotation, unit_loadings.row(found));
    for (Index j = 0; j < dimensions; ++j) {
      add_scaled(cross.row(j), -loadings(found, j), unit_loadings.row(found));
    }
    job.checkpoint();
  }
  Matrix<double> predictions(data.test.rows, units, 0.0);
  if (found == 0) return {std::move(predictions)};
  multiply(job, product(job, data.test, transposed(rotations.view().row_range(0, found))),
           unit_loadings.view().row_range(0, found), predictions, first_size);
  return {std::move(predictions)};
}

}  // namespace popgeom

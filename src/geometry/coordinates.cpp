// A Cholesky factor of the inner products stands in for features that are many or missing.
#include "geometry/coordinates.hpp"

#include "capacity/frame.hpp"
#include "linalg/cholesky.hpp"
#include "stats/summary.hpp"

namespace popgeom {

Matrix<double> centred_coordinates(const Population& population, const Job& job) {
  const Index rows = population.rows();
  Matrix<double> points;
  if (population.has_features() && rows > population.features()) {
    points = population.to_matrix(job);
    job.advance(1);
  } else {
    const InnerProducts products = population.inner_products(job);
    std::vector<double> floors(rows);
    raise_to_resolution(floors, products.gram);
    const auto [factor, order] = pivoted_cholesky(job, products.gram, floors, products.features);
    points = Matrix<double>(rows, factor.cols());
    for (Index k = 0; k < rows; ++k) std::ranges::copy(factor.row(k), points.row(order[k]).begin());
  }
  subtract_mean(points, std::vector<double>(rows, ratio(1, rows)), job);
  return points;
}

}  // namespace popgeom

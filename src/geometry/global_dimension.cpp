// From the eigenvalues of the scatter matrix.
#include "popgeom/global_dimension.hpp"

#include "geometry/coordinates.hpp"
#include "linalg/products.hpp"
#include "stats/summary.hpp"

namespace popgeom {

GlobalDimension global_dimension(const Population& population,
                                 const GlobalDimensionOptions& options, const Job& job) {
  require(options.variance_share > 0 && options.variance_share <= 1,
          "variance_share must be above 0 and at most 1, not ", options.variance_share);
  require(population.rows() > 1, "a covariance needs at least two rows");
  Matrix<double> scatter = gram(job, transposed(centred_coordinates(population, job.part(0.5))));
  GlobalDimension result{.variances = symmetric_eigenvalues(scatter, [&] { job.checkpoint(); }),
                         .options = options};
  job.advance(0.5);
  std::ranges::reverse(result.variances);
  for (double& variance : result.variances)
    variance = std::max(0.0, variance) * ratio(1, population.rows() - 1);
  const double total = sum(result.variances);
  if (total == 0) return result;
  double reached = 0;
  double concentration = 0;
  for (const double variance : result.variances) {
    if (reached < options.variance_share - 1e-12) ++result.components;
    reached += variance / total;
    concentration += square(variance / total);
  }
  result.participation_ratio = 1 / concentration;
  return result;
}

}  // namespace popgeom

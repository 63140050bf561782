// From the eigenvalues of the scatter matrix.
#include "popgeom/global_dimension.hpp"

#include "capacity/frame.hpp"
#include "core/random.hpp"
#include "geometry/coordinates.hpp"
#include "linalg/products.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kFeatureBlock = 256;

// Of a covariance: its trace squared, and the trace of its square.
struct Traces {
  double squared_trace = 0;
  double trace_of_square = 0;
};

// From those of the covariance of n samples, and the sum of the samples' distances from their mean
// to the fourth power. These are the means over quadruples of different samples, in closed form.
Traces without_bias(Traces sample, double fourth_powers, double n) {
  const double factor = (n - 1) / (n * (n - 2) * (n - 3));
  const double own = n / (n - 1) * fourth_powers;
  return {factor * (2 * sample.trace_of_square + (n * n - 3 * n + 1) * sample.squared_trace - own),
          factor * ((n - 1) * (n - 2) * sample.trace_of_square + sample.squared_trace - own)};
}

// The sum over features of their squared variance, without bias, where `total` variance counts
// as 1. It is what pairs of a unit with itself add to both traces.
double squared_variances(const Population& population, double total, const Job& job) {
  const double n = ratio(population.rows(), 1);
  const std::vector<Index> rows = all_indices(population.rows());
  const std::vector<double> weights(rows.size(), 1 / n);
  std::vector<double> each(population.features());
  job.parallel_ranges(population.features(), kFeatureBlock, [&](Index first, Index count) {
    Matrix<double> values(population.rows(), count);
    population.read(rows, first, values);
    subtract_mean(values, weights, job);
    std::vector<double> second(count), fourth(count);
    for (Index i = 0; i < values.rows(); ++i) {
      for (Index j = 0; j < count; ++j) {
        const double squared = square(values(i, j)) / total;
        second[j] += squared / (n - 1);
        fourth[j] += square(squared);
      }
    }
    for (Index j = 0; j < count; ++j) {
      each[first + j] =
          without_bias({square(second[j]), square(second[j])}, fourth[j], n).squared_trace;
    }
  });
  return sum(each);
}

}  // namespace

GlobalDimension global_dimension(const Population& population,
                                 const GlobalDimensionOptions& options, const Job& job) {
  require(options.variance_share > 0 && options.variance_share <= 1,
          "variance_share must be above 0 and at most 1, not ", options.variance_share);
  require(population.rows() > 1, "a covariance needs at least two rows");
  const Matrix<double> points = centred_coordinates(population, job.part(0.5));
  Matrix<double> scatter = gram(job, transposed(points));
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
  result.sample_participation_ratio = 1 / concentration;
  result.participation_ratio = kUndefined;
  if (points.rows() < 4) return result;

  double fourth_powers = 0;
  for (Index i = 0; i < points.rows(); ++i)
    fourth_powers += square(squared_norm(points.row(i)) / total);
  const auto [above, below] =
      without_bias({1, concentration}, fourth_powers, ratio(points.rows(), 1));
  // The estimates are noisy, and the true ratio lies between 1 and the number of features.
  const double most = ratio(population.features(), 1);
  result.participation_ratio = above < most * below ? std::max(1.0, above / below) : most;
  if (!population.has_features()) return result;
  const double own = squared_variances(population, total, job);
  // Independent units leave `below - own` at zero, give or take about this.
  const double noise = 2 * own / ratio(points.rows(), 1);
  if (below - own > std::max(2 * noise, kSquaredResolution)) {
    result.population_participation_ratio = std::max(1.0, (above - own) / (below - own));
  }
  return result;
}

}  // namespace popgeom

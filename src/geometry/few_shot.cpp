// Each class's covariance is held as a thin factor F, with F'F the covariance.
#include "popgeom/few_shot.hpp"

#include <cmath>
#include <utility>

#include "capacity/frame.hpp"
#include "core/memory.hpp"
#include "geometry/coordinates.hpp"
#include "linalg/products.hpp"
#include "stats/distributions.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kRowBlock = 192;

Matrix<double> covariance_factor(MatrixView<const double> points, std::span<const Index> members,
                                 std::span<double> centre, const Job& job) {
  const Index size = std::ssize(members);
  for (const Index row : members) add_scaled(centre, ratio(1, size), points.row(row));
  Matrix<double> factor(size, points.cols, 0.0);
  const double weight = 1 / std::sqrt(static_cast<double>(std::max<Index>(1, size - 1)));
  for (Index i = 0; i < size; ++i) {
    add_scaled(factor.row(i), weight, points.row(members[i]));
    add_scaled(factor.row(i), -weight, centre);
  }
  if (size <= points.cols) return factor;
  factor = gram(job, transposed(factor));
  const std::vector<double> variances = symmetric_eigen(factor);
  for (Index k = 0; k < factor.rows(); ++k)
    scale(factor.row(k), std::sqrt(std::max(0.0, variances[k])));
  return factor;
}

// The sample's own second moments, for every pair of classes.
struct Moments {
  Moments(MatrixView<const double> points, const Classes& classes, const Job& job)
      : trace(classes.count()),
        distance(classes.count(), classes.count()),
        along(classes.count(), classes.count(), 0.0),
        overlap(classes.count(), classes.count(), 0.0) {
    const Index count = classes.count();
    Matrix<double> centres(count, points.cols, 0.0);
    std::vector<Matrix<double>> factors(count);
    job.parallel_for(count, [&](Index c) {
      factors[c] = covariance_factor(points, classes.members(c), centres.row(c), job);
    });
    const Matrix<double> centre_gram = gram(job, centres);
    // All factors in one matrix, since products of small ones would be slow.
    std::vector<Index> starts{0};
    for (const Matrix<double>& factor : factors) starts.push_back(starts.back() + factor.rows());
    Matrix<double> stacked(starts.back(), points.cols);
    for (Index c = 0; c < count; ++c) {
      trace[c] = squared_norm(factors[c].values());
      std::ranges::copy(std::exchange(factors[c], {}).values(), stacked.row(starts[c]).data());
    }
    const Index at_once = std::max<Index>(1, kRowBlock * count / stacked.rows());
    const auto rows_of = [&](Index first, Index last) {
      return stacked.view().row_range(starts[first], starts[last] - starts[first]);
    };
    job.parallel_ranges(count, at_once, [&](Index first, Index size) {
      const auto own = rows_of(first, first + size);
      Matrix<double> with_centres(own.rows, count);
      gemm(own, transposed(centres), with_centres);
      Matrix<double> cross(own.rows, starts[first + size]);
      multiply(job, own, transposed(rows_of(0, first + size)), cross);
      for (Index a = first; a < first + size; ++a) {
        for (Index b = 0; b < count; ++b) {
          distance(a, b) = centre_gram(a, a) + centre_gram(b, b) - 2 * centre_gram(a, b);
          for (Index k = starts[a] - starts[first]; k < starts[a + 1] - starts[first]; ++k) {
            along(a, b) += square(with_centres(k, a) - with_centres(k, b));
            if (b > a) continue;
            overlap(a, b) +=
                squared_norm(cross.row(k).subspan(starts[b], starts[b + 1] - starts[b]));
          }
        }
        job.advance(ratio(2 * (a + 1), count * (count + 1)));
      }
    });
    mirror_lower(job, overlap);
  }

  std::vector<double> trace;
  Matrix<double> distance;  // Squared, between centres.
  Matrix<double> along;     // The variance of a along the line to b, times `distance`.
  Matrix<double> overlap;   // The trace of the product of two covariances.
};

}  // namespace

FewShot few_shot(const Population& population, const Classes& classes,
                 const FewShotOptions& options, const Job& job) {
  require(options.shots >= 1, "shots must be at least 1, not ", options.shots);
  classes.require_rows(population.rows());
  const Index count = classes.count();
  require_memory(64.0 * static_cast<double>(count * count),
                 sentence("tables of ", count, " classes"), "use fewer classes");
  Matrix<double> points = centred_coordinates(population, job.part(0.3));
  // Nothing here depends on the scale, and fourth powers must not overflow.
  normalise(points.values());
  const Moments sample(points, classes, job.part(0.7));

  // The trace of a squared covariance, without bias (Bai and Saranadasa 1996).
  std::vector<double> sizes(count), squared(count);
  FewShot result{.snr = Matrix<double>(count, count, kUndefined), .options = options};
  result.error = result.signal = result.snr;
  for (Index c = 0; c < count; ++c) {
    const double n = sizes[c] = static_cast<double>(classes.size(c));
    const double estimate = square(n - 1) / ((n + 1) * (n - 2)) *
                            (sample.overlap(c, c) - square(sample.trace[c]) / (n - 1));
    squared[c] =
        n < 3 ? kUndefined
              : std::max(estimate, square(sample.trace[c]) * ratio(1, population.features()));
    result.dimension.push_back(square(sample.trace[c]) / squared[c]);
  }
  const auto along = [&](Index a, Index b) {
    return std::max(0.0,
                    sample.along(a, b) - squared[a] / sizes[a] - sample.overlap(a, b) / sizes[b]);
  };
  const auto m = static_cast<double>(options.shots);
  std::vector<double> ratios, errors;
  for (Index a = 0; a < count; ++a) {
    for (Index b = 0; b < count; ++b) {
      if (a == b || std::isnan(squared[a] + squared[b])) continue;
      const double distance =
          sample.distance(a, b) - sample.trace[a] / sizes[a] - sample.trace[b] / sizes[b];
      const double noise = along(a, b) + (squared[a] + along(b, a) + sample.overlap(a, b)) / m +
                           (squared[a] + squared[b]) / (2 * m * m);
      result.signal(a, b) = distance / sample.trace[a];
      result.snr(a, b) =
          (distance + (sample.trace[b] - sample.trace[a]) / m) / (2 * std::sqrt(noise));
      result.error(a, b) = normal_cdf(-result.snr(a, b));
      ratios.push_back(result.snr(a, b));
      errors.push_back(result.error(a, b));
    }
  }
  result.mean_snr = mean(ratios);
  result.mean_error = mean(errors);
  return result;
}

}  // namespace popgeom

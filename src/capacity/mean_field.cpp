// Centres first, then the subspace that they share, then each manifold on its own.
#include "popgeom/mean_field.hpp"

#include <cmath>

#include "capacity/frame.hpp"
#include "capacity/geometry.hpp"
#include "capacity/shared_subspace.hpp"
#include "core/random.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

double longest_centre(const Matrix<double>& centres) {
  double longest = 0;
  for (Index c = 0; c < centres.rows(); ++c) longest = std::max(longest, centres(c, c));
  return longest;
}

// Both lengths are squared.
bool is_central(const Manifold& manifold, double length, double longest) {
  return length <= std::max(manifold.centre_resolution, kSquaredResolution * longest);
}

}  // namespace

double mean_field_capacity(const Population& population, const Classes& classes, Index pairs,
                           std::uint64_t seed, const Job& job) {
  const ClassProducts products(population, classes, job.part(0));
  const Matrix<double>& centres = products.centre_gram();
  const double longest = longest_centre(centres);
  std::vector<double> costs;
  for (Index c = 0; c < classes.count(); ++c) {
    const Manifold manifold = products.manifold(c, job);
    if (is_central(manifold, centres(c, c), longest)) continue;
    costs.push_back(manifold_cost(manifold, std::sqrt(centres(c, c)), pairs,
                                  derive_seed(seed, "mean field", classes.members(c).front()),
                                  job));
  }
  // In order of size, so that the classes' names do not change the last digit.
  std::ranges::sort(costs);
  return 1 / mean(costs);
}

MeanFieldResult mean_field(const Population& population, const Classes& classes,
                           const MeanFieldOptions& options, const Job& job) {
  return mean_field(population, classes, options, Search::kThorough, job);
}

MeanFieldResult mean_field(const Population& population, const Classes& classes,
                           const MeanFieldOptions& options, Search effort, const Job& job,
                           std::span<const Index> keys) {
  validate(options);
  ClassProducts products(population, classes, job.part(0.4));
  const Matrix<double>& centres = products.centre_gram();
  const SharedSubspace shared = find_shared_subspace(centres, options.rank, effort, job);
  products.project_out(shared.combinations, job);
  job.advance(0.1);

  const double longest = longest_centre(centres);
  MeanFieldResult result;
  result.per_class.resize(classes.count());
  job.parallel_for(classes.count(), [&](Index c) {
    const Manifold manifold = products.manifold(c, job);
    ClassGeometry& one = result.per_class[c];
    if (is_central(manifold, centres(c, c), longest)) {
      one = {undefined_geometry(), 0,
             "its centre is the mean of all centres, so it has no length to measure against"};
    } else if (shared.swallowed[c]) {
      one = {undefined_geometry(), 0,
             "its centre lies in the subspace that was projected out: use a lower rank"};
    } else {
      const double length = std::sqrt(centres(c, c) * shared.share_left[c]);
      const Index key = keys.empty() ? classes.members(c).front() : keys[c];
      one = {manifold_geometry(manifold, length, key, options, job)};
    }
    one.samples = classes.size(c);
    job.advance(0.5 * ratio(classes.size(c), classes.rows()));
  });

  static_cast<Geometry&>(result) = pool_classes(result.per_class);
  const MeanCosines cosines = mean_cosines(centres);
  result.center_correlation = cosines.with_sign;
  result.center_correlation_abs = cosines.absolute;
  result.center_correlation_uncentered = mean_cosines(products.uncentred_centre_gram()).with_sign;
  result.rank = shared.combinations.rows();
  result.ball_capacity = ball_capacity_of(result, options.kappa);
  result.options = options;
  return result;
}

}  // namespace popgeom

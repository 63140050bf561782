// The true labelling is treated exactly as the others are, Monte Carlo noise included, so p is
// exact.
#include "popgeom/permutation_test.hpp"

#include <cmath>

#include "capacity/geometry.hpp"
#include "core/random.hpp"
#include "inference/label_test.hpp"
#include "inference/survey.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// Enough pairs of draws for an error of 1 or 2%.
constexpr Index kPairsInAll = 105;
constexpr Index kMostPairs = 11;

}  // namespace

PermutationTest permutation_test(const Population& population, const Classes& classes,
                                 const PermutationOptions& options, const Job& job) {
  require(options.permutations >= 1 && options.permutations <= 1'000'000,
          "permutations must be from 1 to 1000000, not ", options.permutations);
  classes.require_rows(population.rows());
  const Population read = population.condensed(job.part(0.1));
  const Design design(classes, options.blocks, survey_rows(read, classes, job).original);
  const Index pairs = std::min((kPairsInAll - 1) / classes.count() + 1, kMostPairs);
  const Index count = options.permutations + 1;
  std::vector<double> statistics(count);
  job.parallel_for(count, [&](Index k) {
    const std::uint64_t seed = derive_seed(options.seed, "permutation", k);
    const double found = mean_field_capacity(
        read, k == 0 ? classes : Classes(design.shuffled(options.seed, k - 1)), pairs, seed, job);
    job.advance(0.9 * ratio(1, count));
    // Undefined means that all centres coincide: the lowest capacity that there is.
    statistics[k] = std::isnan(found) ? 0 : found;
  });
  const double observed = statistics[0];
  PermutationTest result{
      .statistic = observed,
      .p = ratio(std::ranges::count_if(statistics, [&](double value) { return value >= observed; }),
                 count),
      .shuffled_statistics = {statistics.begin() + 1, statistics.end()},
      .dependence = design.dependence(),
      .options = options};
  const std::vector<double> steps =
      steps_under_drift(read, classes, design, options.seed, job.part(0));
  if (!steps.empty()) {
    result.dependence = Dependence::kDrifting;
    result.p = std::max(result.p, permutation_p({steps})[0].p);
  }
  return result;
}

}  // namespace popgeom

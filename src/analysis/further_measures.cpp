// Each runs with its own defaults and the analysis's seed.
#include "analysis/further_measures.hpp"

#include "analysis/class_size.hpp"
#include "analysis/sampling.hpp"
#include "stats/summary.hpp"

namespace popgeom {

Index further_measure_count(const AnalysisOptions& options) {
  return std::ranges::count(
      std::array{options.simulated, options.intervals, options.permutation, options.joint_geometry,
                 options.capacity_by_size, options.global_dimension, options.few_shot,
                 options.one_versus_rest, options.pairwise},
      true);
}

void add_further_measures(const Representation& given, const Representation& read,
                          std::optional<Index> samples_per_class, const AnalysisOptions& options,
                          RepresentationResult& result, const Job& job) {
  const std::uint64_t seed = options.seed;
  const auto sized = [&](const Representation& whole) {
    return samples_per_class ? cut(whole, *samples_per_class, seed, 0) : whole;
  };
  const auto& [name, population, classes] = sized(read);
  const Job each = job.part(ratio(1, std::max<Index>(1, further_measure_count(options))));
  const EstimatorOptions& estimators = options;

  if (options.simulated) result.simulated = simulated_capacity(population, classes, {seed}, each);
  if (options.joint_geometry)
    result.joint_geometry = joint_geometry(population, classes, {seed}, each);
  if (options.intervals)
    result.intervals = intervals_around(result, sized(given), population, {estimators}, each);
  if (options.one_versus_rest) {
    result.one_versus_rest =
        dichotomy_capacity(population, classes, each_against_rest(classes.count()), {seed}, each);
  }
  if (options.pairwise)
    result.pairwise =
        dichotomy_capacity(population, classes, every_pair(classes.count()), {seed}, each);
  if (options.permutation)
    result.permutation = permutation_test(read.population, read.classes, {seed}, each);
  if (options.capacity_by_size)
    result.capacity_by_size = capacity_by_size(read.population, read.classes, {estimators}, each);
  if (options.global_dimension)
    result.global_dimension = global_dimension(read.population, {}, each);
  if (options.few_shot) result.few_shot = few_shot(read.population, read.classes, {}, each);
}

}  // namespace popgeom

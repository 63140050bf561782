// An analysis of the two, read as a pair.
#include "popgeom/capacity_change.hpp"

#include "analysis/combine.hpp"

namespace popgeom {

CapacityChange capacity_change(const Population& before, const Population& after,
                               const Classes& classes, AnalysisOptions options, const Job& job) {
  options.shuffled = false;
  const AnalysisResult both =
      analyze({{"before", before, classes}, {"after", after, classes}}, options, job);
  const Estimates& first = both.representations[0];
  const Estimates& second = both.representations[1];
  return {change_between(first, second), first, second, both.samples_per_class};
}

}  // namespace popgeom

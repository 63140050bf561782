// The engine at each size in turn.
#include "popgeom/capacity_by_size.hpp"

#include "capacity/effort.hpp"
#include "inference/engine.hpp"
#include "stats/summary.hpp"

namespace popgeom {

CapacityBySize capacity_by_size(const Population& population, const Classes& classes,
                                const SizeOptions& options, const Job& job) {
  validate(options);
  classes.require_rows(population.rows());
  const Index largest = classes.largest();
  std::vector<Index> sizes = options.sizes;
  if (sizes.empty()) {
    for (Index size = 1; size < largest; size *= 2) sizes.push_back(size);
    sizes.push_back(largest);
  }
  for (const Index size : sizes) {
    require(size >= 1 && size <= largest, "sizes must be from 1 to the largest class's ", largest,
            ", not ", size);
  }
  const double reading = reading_share(population);
  const Representation whole{"", population.condensed(job.part(reading)), classes, options.blocks};
  CapacityBySize result{.options = options};
  for (const Index size : sizes) {
    EstimatorOptions own = options;
    own.samples_per_class = size;
    result.sizes.push_back({measure({&whole, 1}, own, {.control = false},
                                    job.part((1 - reading) * ratio(1, std::ssize(sizes))))[0]
                                .estimates,
                            size});
  }
  return result;
}

}  // namespace popgeom

// The public face of the neighbour search.
#include "popgeom/neighbors.hpp"

#include "compare/curves.hpp"
#include "compare/search.hpp"
#include "core/check.hpp"
#include "core/memory.hpp"
#include "core/random.hpp"

namespace popgeom {

Index usable_neighbors(Index k, Index rows) {
  require(k >= 1, "k must be at least 1, not ", k);
  require(rows >= 2, "one row has no neighbours: at least two are needed");
  k = std::min(k, rows - 1);
  require_memory(32.0 * static_cast<double>(rows) * static_cast<double>(k),
                 sentence("the ", k, " nearest neighbours of ", rows, " rows"), "lower k");
  return k;
}

Neighbors find_neighbors(const Points& points, Index k, const Job& job) {
  Neighbors neighbors(points.rows(), k);
  search_exactly(points, all_indices(points.rows()), neighbors, job);
  return neighbors;
}

Neighbors nearest_neighbors(const Population& population, const NeighborOptions& options,
                            const Job& job) {
  const Index k = usable_neighbors(options.k, population.rows());
  return find_neighbors(Points(population, options.distance, job.part(0.02)), k, job.part(0.98));
}

std::vector<double> neighbor_purity(const Population& population, const Classes& classes,
                                    const NeighborOptions& options, const Job& job) {
  classes.require_rows(population.rows());
  return purity_curves(nearest_neighbors(population, options, job), classes, job).overall;
}

}  // namespace popgeom

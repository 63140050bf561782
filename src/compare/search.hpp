// The neighbour search behind neighbors.hpp.
#pragma once

#include "compare/points.hpp"
#include "linalg/tile_kernel.hpp"

namespace popgeom {

// Checks k and the memory that the search will need, and returns k cut to the number of other rows.
Index usable_neighbors(Index k, Index rows, Index features);

// Screens every pair in int16 under a bound on the error, then ranks the few left in float64.
Neighbors find_neighbors(const Points& points, Index k, const Job& job,
                         const TileKernel& kernel = tile_kernels().front());

// Fills the lists of the `queries` alone, from their float64 distances to every row.
void search_exactly(const Points& points, std::span<const Index> queries, Neighbors& neighbors,
                    const Job& job);

}  // namespace popgeom

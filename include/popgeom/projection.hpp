// A seeded random projection that keeps inner products in expectation.
//
// It is the block construction of Kane and Nelson (2014), "Sparser Johnson-Lindenstrauss
// transforms": each feature is added, with a random sign, to one output in each of eight blocks.
// Squared lengths have a relative variance of at most 2 / dimensions, as with a Gaussian matrix,
// but the work does not grow with `dimensions`, so a wide layer can be projected batch by batch.
#pragma once

#include <cstdint>

#include "popgeom/population.hpp"

namespace popgeom {

// Rows by `dimensions`. The map depends on `dimensions` and `seed` alone, not on the rows.
Matrix<double> project(const Population& population, Index dimensions, std::uint64_t seed,
                       const Job& job = Job());

}  // namespace popgeom

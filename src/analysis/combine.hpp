// Means and differences of estimates, with their Monte Carlo errors.
#pragma once

#include <span>

#include "popgeom/analysis.hpp"

namespace popgeom {

// Over subsets of the rows. Errors come from the spread between them.
Estimates average(std::span<const Estimates> subsets);

Change change_between(const Estimates& before, const Estimates& after);

}  // namespace popgeom

// Sampling intervals around estimates that are already at hand.
#pragma once

#include "popgeom/intervals.hpp"

namespace popgeom {

// `read` holds the same rows as `whole`, condensed.
Intervals intervals_around(const Estimates& centre, const Representation& whole,
                           const Population& read, const IntervalOptions& options, const Job& job);

}  // namespace popgeom

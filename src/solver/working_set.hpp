// The exact solver for more points than a Gram matrix should hold.
#pragma once

#include "solver/active_set.hpp"

namespace popgeom {

// Solves on the points most likely to matter, adds those that the answer violates, and repeats.
// On entry `weights` ranks the points, likeliest first; if `informed`, it is a near solution that
// is positive on its support. Other arguments are as for ActiveSet::solve.
ActiveSet::Solution solve_on_working_set(MatrixView<const double> directions,
                                         std::span<const double> b, std::span<const double> signs,
                                         bool informed, std::span<double> weights, const Job& job);

// The `count` indices with the highest score, in no order.
std::vector<Index> highest(std::span<const double> scores, Index count);

}  // namespace popgeom

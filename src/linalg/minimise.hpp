// Unconstrained smooth minimisation.
#pragma once

#include <functional>
#include <span>
#include <vector>

namespace popgeom {

// Returns the value at the first argument and writes its gradient to the second.
using Objective = std::function<double(std::span<const double>, std::span<double>)>;

// L-BFGS (Nocedal 1980). Moves `x` until five steps gain less than `tolerance` of the value, or for
// `max_steps`, and returns the value there.
double minimise(const Objective& objective, std::span<double> x, double tolerance, int max_steps);

}  // namespace popgeom

// The one-way random-effects model, value = mean + class effect + noise, fitted by REML.
#pragma once

#include <span>
#include <vector>

#include "popgeom/classes.hpp"

namespace popgeom {

struct MixedModel {
  double mean = 0;
  double se = 0;
  double df = 0;  // Satterthwaite's: one less than the number of classes, if their sizes are equal.
  double p = 1;   // Two-sided, for a mean of zero. 1 if every value is zero.
  double class_variance = 0;
  double residual_variance = 0;
  std::vector<double> class_means;
};

MixedModel fit_mixed_model(std::span<const double> values, const Classes& classes);

}  // namespace popgeom

// The dimension of all samples together, whatever their class.
#pragma once

#include "popgeom/population.hpp"

namespace popgeom {

struct GlobalDimensionOptions {
  // The share of the variance that `components` must reach.
  double variance_share = 0.9;
};

struct GlobalDimension {
  // The squared sum of the covariance's eigenvalues over their sum of squares.
  double participation_ratio = 0;
  Index components = 0;
  std::vector<double> variances;  // Along the principal axes, descending.
  GlobalDimensionOptions options;
};

GlobalDimension global_dimension(const Population& population,
                                 const GlobalDimensionOptions& options = {},
                                 const Job& job = Job());

}  // namespace popgeom

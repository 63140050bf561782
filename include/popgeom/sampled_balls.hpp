// Points on balls of a known radius and dimension, for checking estimates against planted values.
#pragma once

#include <cstdint>

#include "popgeom/job.hpp"
#include "popgeom/matrix.hpp"

namespace popgeom {

struct SampledBallOptions {
  double radius = 1;  // Relative to the centres' length.
  Index dimension = 1;
  Index classes = 20;
  // More fill a ball better, and a larger number extends a smaller one.
  Index samples_per_class = 100;
  Index features = 200;
  std::uint64_t seed = 0;
};

// Samples × features, class after class. The centres are random unit vectors that sum to zero, so
// that centring leaves the radius as planted. Each ball has random axes at right angles to its
// centre, and its points are uniform on its surface.
Matrix<double> sample_balls(const SampledBallOptions& options, const Job& job = Job());

}  // namespace popgeom

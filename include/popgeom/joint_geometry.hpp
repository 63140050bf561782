// The geometry behind joint capacity, from the anchor points of its projections.
//
// It follows the idea of Chou et al. (2025), whose code is not public: no parity with it is
// claimed.
#pragma once

#include "popgeom/classes.hpp"
#include "popgeom/population.hpp"

namespace popgeom {

struct JointGeometryOptions {
  std::uint64_t seed = 0;
  // The Monte Carlo errors fall with its square root.
  Index draws = 200;
};

// capacity = utility (1 + 1 / radius^2) / dimension. All are NaN where the data are inseparable.
struct JointGeometry {
  double capacity = 0;
  double capacity_mc_se = 0;
  double radius = 0;
  double radius_mc_se = 0;
  double dimension = 0;
  double dimension_mc_se = 0;
  double utility = 0;
  double utility_mc_se = 0;
  // Mean absolute cosines over pairs of classes. An axis is an anchor less the class's mean anchor.
  double center_alignment = 0;
  double axis_alignment = 0;
  double center_axis_alignment = 0;
  bool separable = false;
  JointGeometryOptions options;
};

JointGeometry joint_geometry(const Population& population, const Classes& classes,
                             const JointGeometryOptions& options = {}, const Job& job = Job());

}  // namespace popgeom

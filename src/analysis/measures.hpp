// The four main measures, so that they can be treated in one loop.
#pragma once

#include <array>

#include "popgeom/estimates.hpp"

namespace popgeom {

inline constexpr std::size_t kMeasures = 4;

struct Measured {
  double value = 0;
  double mc_se = 0;
};

inline std::array<Measured, kMeasures> measures_of(const Estimates& estimates) {
  const auto& [joint, theory] = estimates;
  return {{{joint.capacity, joint.capacity_mc_se},
           {theory.capacity, theory.capacity_mc_se},
           {theory.radius, theory.radius_mc_se},
           {theory.dimension, theory.dimension_mc_se}}};
}

// From make(0) to make(3), in the order above.
template <class Make>
auto per_measure(const Make& make) {
  return PerMeasure<decltype(make(0))>{make(0), make(1), make(2), make(3)};
}

}  // namespace popgeom

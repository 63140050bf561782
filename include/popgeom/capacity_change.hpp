// The change in capacity, radius and dimension between two representations of the same samples.
#pragma once

#include "popgeom/analysis.hpp"

namespace popgeom {

struct CapacityChange : Change {
  Estimates before;
  Estimates after;
  Index samples_per_class = 0;  // Both are cut to one size, as in analyze().
};

// There is no shuffled control, whatever the options say.
CapacityChange capacity_change(const Population& before, const Population& after,
                               const Classes& classes, AnalysisOptions options = {},
                               const Job& job = Job());

}  // namespace popgeom

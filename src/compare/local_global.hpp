// Whether the classes whose prototypes move furthest are also those that draw together most.
#pragma once

#include "compare/points.hpp"
#include "popgeom/compare.hpp"

namespace popgeom {

// None unless both measures vary over at least three classes.
std::optional<LocalGlobal> local_against_global(const Points& before, const Points& after,
                                                const Classes& classes,
                                                const CompareOptions& options, const Job& job);

}  // namespace popgeom

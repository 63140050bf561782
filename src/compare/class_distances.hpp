// The mean distance over all pairs of rows from two classes.
#pragma once

#include "compare/points.hpp"

namespace popgeom {

// Class by class. Within a class, each row is also paired with itself.
Matrix<double> class_distances(const Points& points, const Classes& classes, const Job& job);

}  // namespace popgeom

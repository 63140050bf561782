// Classes whose centre is the origin.
#pragma once

#include "capacity/frame.hpp"

namespace popgeom {

// No hyperplane through the origin has such a class strictly on one side, but only because of where
// the origin was put. It counts as separated if it lies in the hyperplane. These points are
// strictly separable exactly where the frame's are in that sense. Empty unless some classes, but
// not all, are central.
Matrix<double> with_central_classes_set_aside(const Frame& frame, const Job& job);

}  // namespace popgeom

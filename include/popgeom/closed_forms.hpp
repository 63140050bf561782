// The capacity of points (Gardner 1988) and of balls (Chung, Lee and Sompolinsky 2016) in random
// position, at margin kappa.
#pragma once

namespace popgeom {

double point_capacity(double kappa);
// The radius is relative to the length of the centre. The dimension may be fractional.
double ball_capacity(double kappa, double radius, double dimension);

}  // namespace popgeom

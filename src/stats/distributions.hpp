// Distribution functions.
#pragma once

namespace popgeom {

double log_gamma(double x);
double normal_density(double x);
double normal_cdf(double x);
// The regularised incomplete beta function.
double beta_cdf(double x, double a, double b);
// P(|T| >= |t|) for Student's t. The degrees of freedom may be fractional.
double student_two_sided_p(double t, double degrees_of_freedom);
// The t >= 0 with P(|T| <= t) = level.
double student_critical_value(double level, double degrees_of_freedom);

}  // namespace popgeom

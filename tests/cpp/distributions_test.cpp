// Our own special functions against the standard library's.
#include "stats/distributions.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace popgeom {
namespace {

TEST(LogGamma, IsTheStandardLibrarysToRounding) {
  for (const double x : {1e-9, 0.5, 1.0, 2.5, 30.0, 99.9, 100.0, 171.7, 1e4, 1e12}) {
    EXPECT_NEAR(log_gamma(x), std::lgamma(x), 2e-15 * (1 + std::abs(std::lgamma(x)))) << x;
  }
}

}  // namespace
}  // namespace popgeom

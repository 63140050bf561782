// A population's points in an orthonormal frame of their own span, for the joint estimators.
#pragma once

#include <vector>

#include "popgeom/classes.hpp"
#include "popgeom/population.hpp"

namespace popgeom {

// Directions shorter than a millionth of the longest are lost in the rounding of inner products.
inline constexpr double kSquaredResolution = 1e-12;

class Cone;

struct Frame {
  // Points by rank, about the unweighted mean of the class centres, in no particular order.
  Matrix<double> points;
  std::vector<Index> rows;      // Each point's row in the population.
  std::vector<Index> class_of;  // And its class.
  std::vector<double> weights;  // And its weight in the mean.
  Index classes = 0;
  // The feature or row that gave each axis. Draws are keyed by these, so that two similar
  // representations get similar draws.
  std::vector<Index> axis_keys;
  // Identical rows with different labels, which are left out. If that empties a class, nothing is
  // separable and the rank is 0.
  std::vector<std::vector<Index>> conflicting_rows;
  // A sampler moves the points here, where the next one finds them already factorised.
  std::shared_ptr<Cone> cone;

  Index rank() const { return points.cols(); }
  // Then every dichotomy is separable.
  bool affinely_independent() const { return rank() == points.rows() - 1; }
};

Frame make_frame(const Population& population, const Classes& classes, const Job& job);

// Puts the frame under other classes of the same rows. False, with nothing changed, if those have
// another origin, as unequal classes do.
bool relabel(Frame& frame, const Classes& classes);

// Raises each floor, which starts at the rounding of the input, to that of the products.
void raise_to_resolution(std::vector<double>& floors, MatrixView<const double> products);

// Subtracts the weighted mean of the rows from each.
void subtract_mean(MatrixView<double> points, std::span<const double> weights, const Job& job);

}  // namespace popgeom

// Products of a few vectors with a cone's points. A frame made from inner products is their
// Cholesky factor, and skipping its zeros halves the work.
#pragma once

#include "popgeom/job.hpp"

namespace popgeom {

class PointProducts {
 public:
  // Borrows the points, one in each row.
  explicit PointProducts(MatrixView<const double> points);

  MatrixView<const double> points() const { return points_; }
  // Whether the first points make a lower triangle with no zero on its diagonal.
  bool triangular() const { return triangular_; }

  // out = alpha weights points + beta out: each row of `weights` mixes the points.
  void mix(const Job& job, MatrixView<const double> weights, MatrixView<double> out,
           double alpha = 1, double beta = 0) const;
  // out = vectors points': the height of each point along each vector.
  void heights(const Job& job, MatrixView<const double> vectors, MatrixView<double> out) const;

 private:
  MatrixView<const double> points_;
  bool triangular_;
};

// The side of the blocks in which a triangle is multiplied.
inline constexpr Index kTriangleBlock = 192;

}  // namespace popgeom

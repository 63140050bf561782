// Products with inverse(G + rho I) in float32, where G holds the inner products of some rows.
#pragma once

#include "solver/point_products.hpp"

namespace popgeom {

class Resolvent {
 public:
  Resolvent(const PointProducts& points, const Job& job);

  // False, and unusable until the next success, if rho is too small for float32.
  bool factor(double rho, const Job& job);
  // For each row of `in`.
  void apply(MatrixView<const float> in, MatrixView<float> out, const Job& job) const;
  // The lower triangle of G, or null where it is not held.
  const Matrix<float>* row_products() const { return tall_ ? nullptr : &gram_; }

 private:
  void solve(MatrixView<const float> in, MatrixView<float> out, const Job& job) const;

  // With many more rows than columns, the Woodbury identity needs only the smaller Gram matrix.
  bool tall_;
  float rho_ = 0;
  Matrix<float> rows_;
  Matrix<float> gram_;
  // G + rho I is L D L', where L has identities on its diagonal and D is block diagonal. This holds
  // L below the diagonal blocks, L' above them, and the inverse of D in them.
  Matrix<float> factors_;
};

}  // namespace popgeom

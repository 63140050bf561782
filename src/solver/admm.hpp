// The batched solver: ADMM (Boyd et al. 2011) on many draws at once.
//
// Signs only conjugate the Gram matrix, so one factorisation serves every dichotomy and each step
// is one matrix product. Unlike plain ADMM it aims at a tiny margin. Its iterate then becomes
// strictly feasible, which proves the dichotomy separable and bounds F from above, while the
// weights bound it from below. Steps run in float32; both bounds are checked in float64.
#pragma once

#include <vector>

#include "solver/cone.hpp"
#include "solver/resolvent.hpp"

namespace popgeom {

class Admm {
 public:
  // The rows have unit length, and must outlive the solver.
  Admm(const PointProducts& directions, const Job& job);

  // Forgets what earlier draws taught it. The factorisation stays if it is the first one.
  void restart();

  // Fills in `result`, and returns the draws that would be quicker to solve exactly. Their weights
  // rank the points for solve_on_working_set.
  std::vector<Index> solve(MatrixView<const double> b, MatrixView<const double> signs,
                           Projections& result, const Job& job);
  const Matrix<float>* row_products() const { return resolvent_.row_products(); }

 private:
  struct Draw;

  void set_penalty(double rho, std::vector<Draw>& draws, const Job& job);
  void adapt_penalty(std::vector<Draw>& draws, const Job& job);
  bool slower_than_exact(const std::vector<Draw>& draws, int steps) const;
  void iterate(std::vector<Draw>& draws, const Job& job) const;
  void certify(std::vector<Draw>& draws, const Job& job) const;

  const PointProducts& products_;
  MatrixView<const double> directions_;
  Resolvent resolvent_;
  double rho_ = 0;
  // Where few of the points matter, or the last batch failed, a few steps pick them out for the
  // exact solver.
  bool only_ranking_ = false;
};

}  // namespace popgeom

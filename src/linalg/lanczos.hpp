// The few largest eigenpairs of a large matrix, without the cubic cost of finding them all.
#pragma once

#include <vector>

#include "popgeom/job.hpp"

namespace popgeom {

struct Eigenpairs {
  std::vector<double> values;  // Descending.
  Matrix<double> vectors;      // One in each row.
};

// `matrix` is whole and positive semi-definite. Pairs beyond its rank are zero.
Eigenpairs leading_eigenpairs(const Job& job, MatrixView<const double> matrix, Index count);

}  // namespace popgeom

// Data whose geometry is known.
#pragma once

#include <vector>

#include "core/random.hpp"
#include "linalg/vectors.hpp"
#include "popgeom/classes.hpp"
#include "popgeom/population.hpp"

namespace popgeom::planted {

inline Matrix<double> gaussian(Index rows, Index cols, std::uint64_t seed = 0) {
  Matrix<double> matrix(rows, cols);
  for (Index i = 0; i < rows; ++i) Random(seed, "planted", i).fill_normal(matrix.row(i));
  return matrix;
}

inline Classes classes(Index count, Index per_class) {
  std::vector<Index> labels = all_indices(count * per_class);
  for (Index& label : labels) label /= per_class;
  return Classes(labels);
}

// Gaussian clouds around Gaussian centres.
inline Population clouds(Index count, Index per_class, Index features, double spread = 1,
                         std::uint64_t seed = 0) {
  const Matrix<double> centres = gaussian(count, features, 2 * seed);
  Matrix<double> points = gaussian(count * per_class, features, 2 * seed + 1);
  for (Index i = 0; i < points.rows(); ++i) {
    scale(points.row(i), spread);
    add_scaled(points.row(i), 1, centres.row(i / per_class));
  }
  return Population(std::move(points));
}

}  // namespace popgeom::planted

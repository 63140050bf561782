// Second moments of a representation about its mean, for linear CKA and the principal components.
#pragma once

#include <optional>

#include "compare/points.hpp"

namespace popgeom {

// Products of pairs of features or, where that matrix would be the larger, of pairs of rows.
enum class ScatterOf { kFeatures, kRows };

struct Components {
  Matrix<double> axes;  // One unit vector in each row, with its largest entry positive.
  std::vector<double> variance_ratios;
};

class Scatter {
 public:
  // Borrows `points` and `mean`.
  Scatter(const Points& points, std::span<const double> mean, ScatterOf form, const Job& job);

  // With the unbiased HSIC of Song et al. (2012). Both have the same form. None for fewer than four
  // rows, or if either has no structure to align.
  std::optional<double> cka(const Scatter& other, const Job& job) const;
  // None if all rows are the same.
  std::optional<Components> principal_components(Index count, const Job& job) const;

 private:
  // Centred, and scaled so that fourth powers neither overflow nor vanish.
  void read(Index first_row, Index first_col, MatrixView<double> out, const Job& job) const;
  double hsic(const Scatter& other, double product_of_grams) const;

  const Points& points_;
  std::span<const double> mean_;
  ScatterOf form_;
  Matrix<double> products_;
  std::vector<double> row_norms_;  // Squared.
};

}  // namespace popgeom

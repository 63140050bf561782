// A point matters in two ways: it may be in the support, and it pulls on the origin.
#include "inference/influence.hpp"

#include <cmath>

#include "capacity/margins.hpp"
#include "stats/summary.hpp"

namespace popgeom {

Matrix<double> point_influences(const Frame& frame, const Cone& cone, const JointDraws& draws,
                                const Job& job) {
  Matrix<double> result = draws.projections.losses;
  const Index count = result.rows();
  const Index points = result.cols();
  const auto lengths = cone.lengths();
  Matrix<double> along(count, points);
  std::vector<double> imbalances(count);
  for (Index d = 0; d < count; ++d) {
    for (Index i = 0; i < points; ++i) {
      const double weight = draws.projections.weights(d, i) * draws.signs(d, i);
      imbalances[d] += weight;
      along(d, i) = weight * lengths[i];
    }
  }
  Matrix<double> residuals(draws.targets.view().row_range(0, count));
  cone.products().mix(job, along, residuals, -1, 1);
  cone.products().heights(job, residuals, along);

  const auto classes = static_cast<double>(frame.classes);
  std::vector<double> class_means(frame.classes);
  const auto centre = [&](std::span<double> values) {
    std::ranges::fill(class_means, 0.0);
    for (Index i = 0; i < points; ++i) {
      class_means[frame.class_of[i]] += classes * frame.weights[i] * values[i];
    }
    for (Index i = 0; i < points; ++i) values[i] -= class_means[frame.class_of[i]];
  };
  for (Index d = 0; d < count; ++d) {
    for (Index i = 0; i < points; ++i) along(d, i) *= lengths[i];
    centre(along.row(d));
    for (Index i = 0; i < points; ++i) {
      const double rest_of_class = 1 - classes * frame.weights[i];
      if (rest_of_class < 1e-9) continue;
      // Centring takes a point's own share of the class's losses out with the others'.
      result(d, i) /= rest_of_class;
      result(d, i) -= 2 * imbalances[d] * along(d, i) * frame.weights[i] / rest_of_class;
    }
  }
  add_margin_influences(frame, cone, draws, result, job);
  for (Index d = 0; d < count; ++d) centre(result.row(d));
  return result;
}

Spread spread_over_rows(MatrixView<const double> influences, const Classes& classes,
                        const Design& design) {
  const auto& clusters = design.clusters();
  const Index freedom = std::ssize(clusters) - std::ssize(design.strata());
  if (freedom == 0) return {};
  Spread spread{Matrix<double>(std::ssize(clusters), kBatches, 0.0), ratio(freedom, 1)};
  for (const auto& stratum : design.strata()) {
    const Index count = std::ssize(stratum);
    for (const Index cluster : stratum) {
      for (const Index row : clusters[cluster]) {
        const Index size = classes.size(classes.of(row));
        const double factor =
            ratio(size - 1, size) * std::sqrt(ratio(count, std::max<Index>(1, count - 1)));
        for (Index b = 0; b < kBatches; ++b)
          spread.effects(cluster, b) += factor * influences(b, row);
      }
    }
  }
  return spread;
}

}  // namespace popgeom

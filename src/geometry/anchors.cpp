// An anchor is the mean of its class's points under the weights of the projection.
#include "geometry/anchors.hpp"

#include "core/check.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// `heights` are those of the points at unit length along the draw's residual.
void weigh_anchors(const Frame& frame, std::span<const double> lengths,
                   std::span<const double> signs, std::span<const double> heights,
                   std::span<double> weights) {
  std::vector<double> totals(frame.classes);
  // A class without weight is anchored at its point nearest to violating its constraint.
  std::vector<std::pair<double, Index>> nearest(frame.classes, {-kInfinity, 0});
  for (Index i = 0; i < std::ssize(weights); ++i) {
    const Index c = frame.class_of[i];
    totals[c] += weights[i];
    nearest[c] = std::max(nearest[c], {signs[i] * lengths[i] * heights[i], i});
  }
  for (Index i = 0; i < std::ssize(weights); ++i) {
    const Index c = frame.class_of[i];
    weights[i] = totals[c] > 0 ? weights[i] / totals[c] : i == nearest[c].second ? 1 : 0;
  }
}

}  // namespace

AnchorDraws draw_anchors(JointSampler& sampler, const Frame& frame, Index draws, const Job& job) {
  const Cone& cone = sampler.cone();
  const auto points = cone.directions();
  AnchorDraws all{Matrix<double>(draws, points.cols), Matrix<double>(draws, points.rows)};
  for (Index first = 0; first < draws; first += sampler.batch_limit()) {
    const Index count = std::min(sampler.batch_limit(), draws - first);
    const JointDraws batch = sampler.draw(first, count, job);
    Matrix<double> heights(count, points.rows);
    cone.products().heights(job, residuals_of(cone, batch, job), heights);
    std::ranges::copy(batch.targets.values(), all.targets.row(first).data());
    std::ranges::copy(batch.projections.weights.values(), all.weights.row(first).data());
    for (Index d = 0; d < count; ++d) {
      weigh_anchors(frame, cone.lengths(), batch.signs.row(d), heights.row(d),
                    all.weights.row(first + d));
      all.values.push_back(batch.projections.values[d]);
      all.separable.push_back(batch.projections.separated[d]);
    }
    job.advance(ratio(count, draws));
  }
  return all;
}

Matrix<double> anchors_of(const Frame& frame, std::span<const double> weights,
                          MatrixView<const double> points, std::span<const double> lengths) {
  Matrix<double> anchors(frame.classes, points.cols, 0.0);
  for (Index i = 0; i < points.rows; ++i) {
    if (weights[i] == 0) continue;
    add_scaled(anchors.row(frame.class_of[i]), weights[i] * (lengths.empty() ? 1 : lengths[i]),
               points.row(i));
  }
  return anchors;
}

}  // namespace popgeom

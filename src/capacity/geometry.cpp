// Anchor points from cone projections, and their statistics. Errors come by the delta method.
#include "capacity/geometry.hpp"

#include <cmath>

#include "core/check.hpp"
#include "core/random.hpp"
#include "linalg/blas.hpp"
#include "popgeom/closed_forms.hpp"
#include "solver/cone.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kDrawsAtOnce = 256;

void set_errors(Geometry& geometry) {
  for (const auto& measure : kGeometryMeasures) {
    geometry.*measure.error = standard_error(geometry.*measure.effects);
  }
}

// Principal axes have arbitrary signs and order. So a draw puts a normal number on every point and
// takes their components along the axes, which is standard normal too.
void draw_targets(const Manifold& manifold, std::uint64_t seed, Index first,
                  MatrixView<double> targets) {
  const Index dimension = manifold.points.cols();
  if (manifold.scatter.empty()) {
    for (Index d = 0; d < targets.rows; ++d)
      Random(seed, "draw", first + d).fill_normal(targets.row(d));
    return;
  }
  Matrix<double> normals(targets.rows, manifold.points.rows() + 1);
  for (Index d = 0; d < targets.rows; ++d)
    Random(seed, "draw", first + d).fill_normal(normals.row(d));
  gemm(normals.view().col_range(1, manifold.points.rows()), manifold.points,
       targets.col_range(0, dimension));
  std::vector<double> inverse_lengths(dimension);
  for (Index k = 0; k < dimension; ++k) inverse_lengths[k] = 1 / std::sqrt(manifold.scatter[k]);
  for (Index d = 0; d < targets.rows; ++d) {
    for (Index k = 0; k < dimension; ++k) targets(d, k) *= inverse_lengths[k];
    targets(d, dimension) = normals(d, 0);
  }
}

// Scales a draw's weights to sum to 1. Where all are zero, the anchor is the point furthest along
// t.
void make_convex(std::span<double> weights, MatrixView<const double> points,
                 std::span<const double> target) {
  const double total = sum(weights);
  if (total > 0) {
    scale(weights, 1 / total);
    return;
  }
  gemv(points, target.first(points.cols), weights);
  const auto furthest = std::ranges::max_element(weights);
  std::ranges::fill(weights, 0.0);
  *furthest = 1;
}

// The centre is the last axis, and its length the unit.
Cone cone_of(const Manifold& manifold, double centre_length, const Job& job) {
  const Index dimension = manifold.points.cols();
  Matrix<double> rows(manifold.points.rows(), dimension + 1, 0.0);
  for (Index i = 0; i < rows.rows(); ++i) {
    add_scaled(rows.row(i).first(dimension), 1 / centre_length, manifold.points.row(i));
    rows(i, dimension) = 1;
  }
  return {std::move(rows), ConeMethod::kExact, job};
}

Geometry from_draws(std::vector<double> costs, std::vector<double> cosines,
                    Matrix<double> anchors) {
  const Index draws = anchors.rows();
  std::vector<double> centre(anchors.cols());
  for (Index d = 0; d < draws; ++d) add_scaled(centre, ratio(1, draws), anchors.row(d));
  std::vector<double> spreads(draws);
  for (Index d = 0; d < draws; ++d) {
    add_scaled(anchors.row(d), -1, centre);
    spreads[d] = squared_norm(anchors.row(d)) * ratio(draws, draws - 1);
  }
  const double cosine = mean(cosines);
  const auto axes = static_cast<double>(anchors.cols());
  Geometry result{.capacity = 1 / mean(costs),
                  .radius = std::sqrt(mean(spreads)),
                  .dimension = axes * square(cosine)};
  for (Index d = 0; d < draws; ++d) {
    costs[d] = result.capacity * (1 - result.capacity * costs[d]);
    spreads[d] = result.radius > 0 ? (spreads[d] / result.radius - result.radius) / 2 : 0;
    cosines[d] = 2 * axes * cosine * (cosines[d] - cosine);
  }
  result.capacity_effects = std::move(costs);
  result.radius_effects = std::move(spreads);
  result.dimension_effects = std::move(cosines);
  set_errors(result);
  return result;
}

}  // namespace

void validate(const MeanFieldOptions& options) {
  point_capacity(options.kappa);  // Checks the margin.
  require(options.draws >= 10 && options.draws <= 1'000'000,
          "draws must be from 10 to 1000000, not ", options.draws);
  require(options.rank.value_or(0) >= 0, "rank cannot be negative");
}

Geometry undefined_geometry() {
  return {kUndefined, kUndefined, kUndefined, kUndefined, kUndefined, kUndefined};
}

Geometry manifold_geometry(const Manifold& manifold, double centre_length, Index first_row,
                           const MeanFieldOptions& options, const Job& job) {
  const Index dimension = manifold.points.cols();
  const Index draws = options.draws;
  if (dimension == 0) {
    const std::vector<double> none(draws);
    return {point_capacity(options.kappa), 0, 0, 0, 0, 0, none, none, none};
  }
  Cone cone = cone_of(manifold, centre_length, job);

  const std::uint64_t seed = derive_seed(options.seed, "mean field", first_row);
  std::vector<double> costs(draws);
  std::vector<double> cosines(draws);
  Matrix<double> anchors(draws, dimension);
  for (Index first = 0; first < draws; first += kDrawsAtOnce) {
    Matrix<double> targets(std::min(kDrawsAtOnce, draws - first), dimension + 1);
    draw_targets(manifold, seed, first, targets);
    // Every point's last coordinate is 1, so a margin is a shift of the target along it.
    for (Index d = 0; d < targets.rows(); ++d) targets(d, dimension) += options.kappa;
    Projections solved = cone.project(targets, {}, job);
    std::ranges::copy(solved.values, costs.begin() + first);
    for (Index d = 0; d < targets.rows(); ++d) {
      make_convex(solved.weights.row(d), manifold.points, targets.row(d));
    }
    gemm(solved.weights, manifold.points, anchors.view().row_range(first, targets.rows()),
         1 / centre_length);
    for (Index d = 0; d < targets.rows(); ++d) {
      const auto anchor = anchors.row(first + d);
      const auto target = targets.row(d).first(dimension);
      const double lengths = std::sqrt(squared_norm(anchor) * squared_norm(target));
      cosines[first + d] = lengths > 0 ? dot(anchor, target) / lengths : 0;
    }
  }
  return from_draws(std::move(costs), std::move(cosines), std::move(anchors));
}

// A projection's mean squared length is the mean number of points in its support (Amelunxen, Lotz,
// McCoy and Tropp 2014), which varies far less. Opposite draws then cancel most of what is left.
double manifold_cost(const Manifold& manifold, double centre_length, Index pairs,
                     std::uint64_t seed, const Job& job) {
  Matrix<double> targets(2 * pairs, manifold.points.cols() + 1, 0.0);
  draw_targets(manifold, seed, 0, targets.view().row_range(0, pairs));
  for (Index d = 0; d < pairs; ++d) add_scaled(targets.row(pairs + d), -1, targets.row(d));
  const Projections solved = cone_of(manifold, centre_length, job).project(targets, {}, job);
  return ratio(
      std::ranges::count_if(solved.weights.values(), [](double weight) { return weight > 0; }),
      2 * pairs);
}

Geometry pool_classes(std::span<const ClassGeometry> classes) {
  const auto defined = [](const ClassGeometry& one) { return one.undefined_reason.empty(); };
  const Index count = std::ranges::count_if(classes, defined);
  if (count == 0) return undefined_geometry();
  Geometry pooled;
  for (const ClassGeometry& one : classes) {
    if (!defined(one)) continue;
    for (const auto& measure : kGeometryMeasures) {
      // Capacity is pooled as its inverse.
      const bool inverse = measure.value == &Geometry::capacity;
      const double value = one.*measure.value;
      pooled.*measure.value += (inverse ? 1 / value : value) * ratio(1, count);
      if (std::isinf(value)) continue;  // No draw touched the manifold.
      (pooled.*measure.effects).resize((one.*measure.effects).size());
      add_scaled(pooled.*measure.effects, ratio(1, count) / (inverse ? square(value) : 1),
                 one.*measure.effects);
    }
  }
  pooled.capacity = 1 / pooled.capacity;
  scale(pooled.capacity_effects, square(pooled.capacity));
  set_errors(pooled);
  return pooled;
}

double ball_capacity_of(const Geometry& geometry, double kappa) {
  if (std::isnan(geometry.radius)) return kUndefined;
  return ball_capacity(kappa, geometry.radius, geometry.dimension);
}

}  // namespace popgeom

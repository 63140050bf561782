// Cutting planes: the hull of the balls' support points so far bounds the margin from above, and
// its nearest point to the origin gives a hyperplane that bounds it from below.
#include <cmath>

#include "capacity/joint.hpp"
#include "capacity/threshold_search.hpp"
#include "core/random.hpp"
#include "linalg/blas.hpp"
#include "popgeom/closed_forms.hpp"
#include "popgeom/simulated_capacity.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// A margin within this of kappa does not count, which moves capacity by about a thousandth.
constexpr double kMarginResolution = 1e-3;
constexpr Index kRoundsKept = 2;
constexpr Index kMostRounds = 10'000;

// Each ball is a centre and then its axes, with standard normal entries. Against a unit normal that
// is the same as unit vectors against a normal of squared length N. Signs would change nothing.
Matrix<double> draw_balls(const Balls& balls, Index features, std::uint64_t seed) {
  Matrix<double> vectors(balls.classes * (balls.dimension + 1), features);
  for (Index i = 0; i < vectors.rows(); ++i) Random(seed, "ball", i).fill_normal(vectors.row(i));
  return vectors;
}

// Appends each ball's lowest point along `normal`, with a last coordinate 1, and returns the
// margin.
double add_support_points(const Balls& balls, MatrixView<const double> vectors,
                          std::span<const double> normal, std::vector<double>& points) {
  const Index stride = balls.dimension + 1;
  std::vector<double> heights(vectors.rows);
  gemv(vectors, normal, heights);
  double margin = kInfinity;
  for (Index first = 0; first < vectors.rows; first += stride) {
    const auto mix = std::span(heights).subspan(first, stride);
    margin = std::min(margin, mix[0] - balls.radius * normalise(mix.subspan(1)));
    scale(mix, -balls.radius);
    mix[0] = 1;
    points.resize(points.size() + vectors.cols + 1, 1.0);
    gemv(transposed(vectors.row_range(first, stride)), mix,
         std::span(points).last(vectors.cols + 1).first(vectors.cols));
  }
  return margin;
}

bool balls_separable(const Balls& balls, Index features, std::uint64_t seed, const Job& job) {
  const Matrix<double> vectors = draw_balls(balls, features, seed);
  const Index width = features + 1;
  // Projecting the last axis onto the cone of the points finds their hull's nearest point.
  Matrix<double> last_axis(1, width, 0.0);
  last_axis(0, features) = 1;
  std::vector<double> normal(features);
  for (Index i = 0; i < vectors.rows(); i += balls.dimension + 1)
    add_scaled(normal, 1, vectors.row(i));
  normalise(normal);
  std::vector<double> points;
  for (Index round = 0; round < kMostRounds; ++round) {
    job.checkpoint();
    if (add_support_points(balls, vectors, normal, points) > balls.kappa) return true;
    const MatrixView<double> hull{points.data(), std::ssize(points) / width, width, width};
    Projections nearest =
        Cone(Matrix<double>(hull), ConeMethod::kExact, job).project(last_axis, {}, job);
    const auto weights = nearest.weights.row(0);
    gemv(transposed(hull.col_range(0, features)), weights, normal, 1 / sum(weights));
    if (normalise(normal) <= balls.kappa + kMarginResolution) return false;
    std::vector<double> kept;
    for (Index i = 0; i < hull.rows; ++i) {
      if (weights[i] > 0 || i >= hull.rows - kRoundsKept * balls.classes)
        kept.insert(kept.end(), hull.row(i).begin(), hull.row(i).end());
    }
    points = std::move(kept);
  }
  throw std::runtime_error("the simulation of balls found no certificate either way");
}

}  // namespace

SimulationResult simulated_ball_capacity(const Balls& balls, const SimulationOptions& options,
                                         const Job& job) {
  validate(CapacityOptions{.precision = options.precision});
  require(balls.classes >= 2, "there must be at least two balls");
  const double guess =
      static_cast<double>(balls.classes) /
      ball_capacity(balls.kappa, balls.radius, static_cast<double>(balls.dimension));
  require(guess <= 5000 && guess * static_cast<double>(balls.classes) *
                                   static_cast<double>(balls.dimension + 1) <=
                               1e8,
          "these balls need about ", guess, " features, too many to simulate: use fewer classes");
  const auto trial = [&](Index index) -> Trial {
    return [&, index](Index features) {
      return balls_separable(balls, features, derive_seed(options.seed, "ball trial", index), job);
    };
  };
  return search_threshold(trial, balls.classes, guess, 10 * std::llround(guess) + 100, options,
                          job);
}

}  // namespace popgeom

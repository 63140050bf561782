// With p the projection and v the residual, both among the features, the derivative is 2 p_j v_j.
#include "attribution/unit_effects.hpp"

#include "geometry/anchors.hpp"
#include "inference/uncertain.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/products.hpp"

namespace popgeom {
namespace {

constexpr Index kSignPatterns = 24;
constexpr Index kFeaturesAtOnce = 256;
// The other rows make good part of a row's first-order effect. On planted data about this much of
// it was left.
constexpr double kLeftAfterOthersAdapt = 0.65;

// Weights on the points that sum them to each of `vectors`. The same weights on the rows give those
// vectors among the features.
Matrix<double> weights_that_make(const Matrix<double>& vectors, const Cone& cone, const Job& job) {
  const auto points = cone.directions();
  Matrix<double> weights(vectors.rows(), points.rows, 0.0);
  if (cone.products().triangular()) {
    for (Index d = 0; d < vectors.rows(); ++d)
      std::ranges::copy(vectors.row(d), weights.row(d).begin());
    divide_right(weights.view().col_range(0, points.cols), points.row_range(0, points.cols));
  } else {
    Matrix<double> scatter = gram(job, transposed(points));
    for (Index j = 0; j < points.cols; ++j) scatter(j, j) *= 1 + kSquaredResolution;
    if (!cholesky(job, scatter)) throw std::runtime_error("the features' span could not be found");
    Matrix<double> solved = vectors;
    divide_right(solved, transposed(scatter));
    divide_right(solved, scatter);
    multiply(job, solved, transposed(points), weights);
  }
  for (Index d = 0; d < weights.rows(); ++d) {
    for (Index i = 0; i < points.rows; ++i) {
      if (cone.lengths()[i] > 0) weights(d, i) /= cone.lengths()[i];
    }
  }
  return weights;
}

// The batched solver's weights are a little off in scale. At the best one p and v are orthogonal,
// and the derivatives sum to zero.
void rescale(const Matrix<double>& targets, Matrix<double>& pulls, Matrix<double>& residuals) {
  std::vector<double> projection(targets.cols());
  for (Index d = 0; d < targets.rows(); ++d) {
    std::ranges::copy(targets.row(d), projection.begin());
    add_scaled(projection, -1, residuals.row(d));
    const double excess = dot(projection, residuals.row(d)) / squared_norm(projection);
    if (!std::isfinite(excess)) continue;
    scale(pulls.row(d), 1 + excess);
    add_scaled(residuals.row(d), -excess, projection);
  }
}

// Weights of the points in their classes' mean anchors.
std::vector<double> mean_anchor_weights(const Solved& solved) {
  const Matrix<double>& weights = solved.draws.projections.weights;
  const std::vector<Index>& class_of = solved.frame.class_of;
  std::vector<double> shares(weights.cols());
  std::vector<double> totals(solved.frame.classes);
  for (Index d = 0; d < weights.rows(); ++d) add_scaled(shares, 1, weights.row(d));
  for (Index i = 0; i < weights.cols(); ++i) totals[class_of[i]] += shares[i];
  for (Index i = 0; i < weights.cols(); ++i)
    shares[i] = shares[i] > 0 ? shares[i] / totals[class_of[i]] : 0;
  return shares;
}

// Patterns by points. They sum to zero in each class, since what all its rows do alike is no error.
Matrix<double> centred_signs(const Solved& solved, std::span<const std::uint64_t> row_bits) {
  const Frame& frame = solved.frame;
  Matrix<double> signs(kSignPatterns, std::ssize(solved.rows));
  for (Index k = 0; k < kSignPatterns; ++k) {
    std::vector<double> means(frame.classes);
    for (Index i = 0; i < signs.cols(); ++i) {
      signs(k, i) = (row_bits[solved.rows[i]] >> k & 1) != 0 ? 1 : -1;
      means[frame.class_of[i]] += signs(k, i) * frame.weights[i] * ratio(frame.classes, 1);
    }
    for (Index i = 0; i < signs.cols(); ++i) signs(k, i) -= means[frame.class_of[i]];
  }
  return signs;
}

// The draws of one call that count towards a half: all of a subset's, or else half of them.
struct Share {
  Index first = 0;
  Index count = 0;
};
Share share_of(const Solved& solved, Index half) {
  const Index draws = solved.draws.targets.rows();
  if (solved.batch) return {0, *solved.batch % 2 == half ? draws : 0};
  return half == 0 ? Share{0, draws / 2} : Share{draws / 2, draws - draws / 2};
}

}  // namespace

UnitEffects::UnitEffects(const Population& features, std::span<const Index> group_of,
                         std::span<const std::uint64_t> row_bits)
    : features_(features),
      group_of_(group_of),
      row_bits_(row_bits),
      groups_(group_of.empty() ? 0 : std::ranges::max(group_of) + 1),
      tally_(features.features() + groups_) {
  sketches_.fill(Matrix<double>(kSignPatterns, features.features(), 0.0));
}

void UnitEffects::add(const Solved& solved, const Job& job) {
  const Index draws = solved.draws.targets.rows();
  const Index points = std::ssize(solved.rows);
  const Index features = features_.features();
  Matrix<double> pulls = signed_weights(solved.draws);
  Matrix<double> residuals = residuals_of(solved.cone, solved.draws, job);
  rescale(solved.draws.targets, pulls, residuals);
  // A frame of full rank has the features themselves as its axes.
  const bool axes_are_features = residuals.cols() == features;
  const Matrix<double> makers =
      axes_are_features ? Matrix<double>() : weights_that_make(residuals, solved.cone, job);
  const Matrix<double> signs = centred_signs(solved, row_bits_);
  const std::vector<double> anchor_weights = mean_anchor_weights(solved);
  const Index strips = (features - 1) / kFeaturesAtOnce + 1;
  Matrix<double> group_sums(strips, draws * groups_, 0.0);
  job.parallel_for(strips, [&](Index strip) {
    const Index first = strip * kFeaturesAtOnce;
    const Index width = std::min(kFeaturesAtOnce, features - first);
    Matrix<double> values(points, width);
    features_.read(solved.rows, first, values);
    subtract_mean(values, solved.frame.weights, job);
    Matrix<double> normals(draws, width);
    if (axes_are_features) {
      normals = Matrix<double>(residuals.view().col_range(first, width));
    } else {
      gemm(makers, values, normals);
    }
    Matrix<double> effects(draws, width);
    gemm(pulls, values, effects, 2);
    for (Index k = 0; k < effects.size(); ++k) effects.data()[k] *= normals.data()[k];
    tally_.add(effects, solved.batch.has_value(), [&](Index j) { return first + j; });
    for (Index d = 0; groups_ > 0 && d < draws; ++d) {
      for (Index j = 0; j < width; ++j)
        group_sums(strip, d * groups_ + group_of_[first + j]) += effects(d, j);
    }

    // A row moves both factors of p_j v_j alike, by its weight times its distance from its class's
    // anchor, since the other rows take over its weight.
    const Matrix<double> anchors = anchors_of(solved.frame, anchor_weights, values);
    for (Index i = 0; i < points; ++i)
      add_scaled(values.row(i), -1, anchors.row(solved.frame.class_of[i]));
    Matrix<double> moves(points, width);
    for (const Index half : {0, 1}) {
      const auto [start, count] = share_of(solved, half);
      if (count == 0) continue;
      gemm(transposed(pulls.view().row_range(start, count)), normals.view().row_range(start, count),
           moves, 4 * kLeftAfterOthersAdapt);
      for (Index k = 0; k < moves.size(); ++k) moves.data()[k] *= values.data()[k];
      gemm(signs, moves, sketches_.at(half).view().col_range(first, width), 1, 1);
    }
  });
  for (const Index half : {0, 1}) draws_.at(half) += share_of(solved, half).count;
  for (Index strip = 1; strip < strips; ++strip)
    add_scaled(group_sums.row(0), 1, group_sums.row(strip));
  tally_.add({group_sums.data(), draws, groups_, groups_}, solved.batch.has_value(),
             [&](Index group) { return features + group; });
}

void UnitEffects::add(const UnitEffects& other) {
  tally_.add(other.tally_);
  for (const Index half : {0, 1}) {
    add_scaled(sketches_.at(half).values(), 1, other.sketches_.at(half).values());
    draws_.at(half) += other.draws_.at(half);
  }
}

std::vector<Mean> UnitEffects::means() const {
  const Index features = features_.features();
  const Spread none{Matrix<double>(kSignPatterns, 2, 0.0), ratio(kSignPatterns, 1)};
  std::vector<Spread> of_groups(groups_, none);
  std::vector<Mean> result;
  const auto finish = [&](const Spread& spread) {
    const Index k = std::ssize(result);
    result.push_back({tally_.mean(k), std::hypot(tally_.se(k), variance_of(spread).se())});
  };
  Spread spread = none;
  for (Index j = 0; j < features; ++j) {
    for (const Index half : {0, 1}) {
      const double factor = ratio(1, draws_.at(half)) / std::sqrt(spread.freedom);
      for (Index k = 0; k < kSignPatterns; ++k)
        spread.effects(k, half) = factor * sketches_.at(half)(k, j);
    }
    finish(spread);
    if (groups_ > 0)
      add_scaled(of_groups[group_of_[j]].effects.values(), 1, spread.effects.values());
  }
  std::ranges::for_each(of_groups, finish);
  return result;
}

}  // namespace popgeom

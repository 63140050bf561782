// With p the projection and v the residual, both among the features, the derivative is 2 p_j v_j.
#include "attribution/unit_effects.hpp"

#include "inference/uncertain.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/converted.hpp"
#include "linalg/products.hpp"

namespace popgeom {
namespace {

constexpr Index kSignPatterns = 24;
constexpr Index kFeaturesAtOnce = 496;
// Float32 then leaves five digits of each draw's effects.
constexpr Index kFeaturesForFloat32 = 1024;
constexpr double kMostCancellingInFloat32 = 100;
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

// Writes the second of `rows` less the first, times `factor`, and adds its share to an anchor.
template <class T>
void take_row(const Matrix<double>& rows, double factor, double share, std::span<T> out,
              std::span<T> anchor) {
  const double* start = rows.data();
  const double* row = &rows(1, 0);
#pragma omp simd
  for (std::size_t j = 0; j < out.size(); ++j) {
    out[j] = static_cast<T>((row[j] - start[j]) * factor);
    anchor[j] += static_cast<T>(share) * out[j];
  }
}

}  // namespace

// The weights on the rows that make each draw's projection among the features, and below them those
// that make its residual. Each sums to zero, so the rows need not be centred.
struct UnitEffects::Mixtures {
  Mixtures(const Solved& solved, Index features, const Job& job)
      : unit(max_abs(solved.cone.lengths())) {
    Matrix<double> pulls = signed_weights(solved.draws);
    Matrix<double> residuals = residuals_of(solved.cone, solved.draws, job);
    rescale(solved.draws.targets, pulls, residuals);
    // A frame of full rank has the features themselves as its axes.
    if (residuals.cols() == features) {
      weights = std::move(pulls);
      normals = std::move(residuals);
    } else {
      weights = stacked(pulls, weights_that_make(residuals, solved.cone, job));
    }
    scale(weights.values(), unit);
    for (Index k = 0; k < weights.rows(); ++k)
      add_scaled(weights.row(k), -sum(weights.row(k)), solved.frame.weights);
    cancelling =
        std::sqrt(squared_norm(weights.values()) / squared_norm(solved.draws.targets.values()));
  }

  double unit;  // Of the rows, whatever their scale.
  Matrix<double> weights;
  Matrix<double> normals;  // The residuals, where they need no weights.
  double cancelling = 0;   // How much larger the terms are than their sums.
};

UnitEffects::UnitEffects(const Population& features, std::span<const Index> group_of,
                         std::span<const std::uint64_t> row_bits)
    : features_(features),
      group_of_(group_of),
      row_bits_(row_bits),
      groups_(group_of.empty() ? 0 : std::ranges::max(group_of) + 1),
      tally_(features.features() + groups_) {
  sketches_.fill(Matrix<double>(kSignPatterns, features.features(), 0.0));
}

// Products are taken in T.
template <class T>
void UnitEffects::add_strips(const Solved& solved, const Mixtures& mixtures, const Job& job) {
  const Index draws = solved.draws.targets.rows();
  const Index points = std::ssize(solved.rows);
  const Index features = features_.features();
  const Frame& frame = solved.frame;
  const Matrix<T> weights = converted<T>(mixtures.weights);
  const auto pulls = weights.view().row_range(0, draws);
  const Matrix<T> signs = converted<T>(centred_signs(solved, row_bits_));
  const std::vector<double> anchor_weights = mean_anchor_weights(solved);
  const Index strips = (features - 1) / kFeaturesAtOnce + 1;
  Matrix<double> group_sums(strips, draws * groups_, 0.0);
  job.parallel_for(strips, [&](Index strip) {
    const Index first = strip * kFeaturesAtOnce;
    const Index width = std::min(kFeaturesAtOnce, features - first);
    Matrix<T> values(points, width);
    Matrix<T> anchors(frame.classes, width, 0);
    Matrix<double> rows(2, width);
    features_.read(solved.rows.first(1), first, rows.view().row_range(0, 1));
    for (Index i = 0; i < points; ++i) {
      features_.read(solved.rows.subspan(i, 1), first, rows.view().row_range(1, 1));
      take_row(rows, 1 / mixtures.unit, anchor_weights[i], values.row(i),
               anchors.row(frame.class_of[i]));
    }
    Matrix<T> mixed(2 * draws, width);
    gemm(weights, values, mixed.view().row_range(0, weights.rows()));
    const auto normals = mixed.view().row_range(draws, draws);
    for (Index d = 0; d < mixtures.normals.rows(); ++d) {
      std::ranges::copy(mixtures.normals.row(d).subspan(first, width), normals.row(d).begin());
    }
    Matrix<double> effects(draws, width);
    for (Index k = 0; k < effects.size(); ++k)
      effects.data()[k] = 2 * mixed.data()[k] * normals.data[k];
    tally_.add(effects, solved.batch.has_value(), [&](Index j) { return first + j; });
    for (Index d = 0; groups_ > 0 && d < draws; ++d) {
      for (Index j = 0; j < width; ++j)
        group_sums(strip, d * groups_ + group_of_[first + j]) += effects(d, j);
    }

    // A row moves both factors of p_j v_j alike, by its weight times its distance from its class's
    // anchor, since the other rows take over its weight.
    Matrix<T> moves(points, width);
    Matrix<T> sketch(kSignPatterns, width);
    for (const Index half : {0, 1}) {
      const auto [start, count] = share_of(solved, half);
      if (count == 0) continue;
      gemm(transposed(pulls.row_range(start, count)), normals.row_range(start, count), moves);
      for (Index i = 0; i < points; ++i) {
        const auto anchor = anchors.row(frame.class_of[i]);
#pragma omp simd
        for (Index j = 0; j < width; ++j) moves(i, j) *= values(i, j) - anchor[j];
      }
      gemm(signs, moves, sketch, static_cast<T>(4 * kLeftAfterOthersAdapt));
      for (Index k = 0; k < kSignPatterns; ++k) {
        for (Index j = 0; j < width; ++j) sketches_.at(half)(k, first + j) += sketch(k, j);
      }
    }
  });
  for (Index strip = 1; strip < strips; ++strip)
    add_scaled(group_sums.row(0), 1, group_sums.row(strip));
  tally_.add({group_sums.data(), draws, groups_, groups_}, solved.batch.has_value(),
             [&](Index group) { return features + group; });
}

void UnitEffects::add(const Solved& solved, const Job& job) {
  const Mixtures mixtures(solved, features_.features(), job);
  if (features_.features() >= kFeaturesForFloat32 &&
      mixtures.cancelling <= kMostCancellingInFloat32) {
    add_strips<float>(solved, mixtures, job);
  } else {
    add_strips<double>(solved, mixtures, job);
  }
  for (const Index half : {0, 1}) draws_.at(half) += share_of(solved, half).count;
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

// Solving a draw usually proves its dichotomy separable. The rest get a certificate of their own.
#include "capacity/joint_sampler.hpp"

#include <cmath>
#include <map>
#include <utility>

#include "capacity/central_classes.hpp"
#include "capacity/margins.hpp"
#include "core/check.hpp"
#include "core/random.hpp"
#include "linalg/vectors.hpp"
#include "solver/separability.hpp"

namespace popgeom {
namespace {

// Sets to 1 those of `separable` that are. Few classes have few dichotomies: each is decided once.
void settle(MatrixView<const double> points, MatrixView<const double> signs,
            std::vector<char>& separable, const Job& job) {
  const auto before = [&](Index a, Index b) {
    return std::ranges::lexicographical_compare(signs.row(a), signs.row(b));
  };
  std::map<Index, std::vector<Index>, decltype(before)> alike(before);
  for (Index d = 0; d < signs.rows; ++d) {
    if (separable[d] == 0) alike[d].push_back(d);
  }
  const std::vector<std::pair<Index, std::vector<Index>>> open(alike.begin(), alike.end());
  job.parallel_for(std::ssize(open), [&](Index k) {
    if (!is_separable(points, signs.row(open[k].first), job)) return;
    for (const Index d : open[k].second) separable[d] = 1;
  });
}

Matrix<double> rows_of(const Matrix<double>& matrix, std::span<const Index> rows) {
  Matrix<double> picked(std::ssize(rows), matrix.cols());
  for (Index k = 0; k < picked.rows(); ++k)
    std::ranges::copy(matrix.row(rows[k]), picked.row(k).begin());
  return picked;
}

Cone& fresh_cone(Frame& frame, const std::vector<double>& margins, const Job& job) {
  if (frame.cone) {
    frame.cone->restart(job);
  } else {
    frame.cone =
        std::make_shared<Cone>(std::move(frame.points), ConeMethod::kAutomatic, job, margins);
  }
  return *frame.cone;
}

}  // namespace

void draw_signs(std::span<const Index> class_of, Index classes, std::uint64_t seed, Index draw,
                std::span<double> signs) {
  std::vector<Index> place = all_indices(classes);
  Random(seed, "dichotomy", draw).shuffle(place);
  for (std::size_t i = 0; i < signs.size(); ++i) {
    signs[i] = place[class_of[i]] < classes / 2 ? 1 : -1;
  }
}

std::vector<char> separable_dichotomies(const Frame& frame, std::uint64_t seed, Index first,
                                        Index count, const Job& job) {
  std::vector<char> separable(count, frame.rank() > 0 && frame.affinely_independent() ? 1 : 0);
  if (frame.rank() == 0) return separable;
  Matrix<double> signs(count, frame.points.rows());
  for (Index d = 0; d < count; ++d) {
    draw_signs(frame.class_of, frame.classes, seed, first + d, signs.row(d));
  }
  const Matrix<double> adjusted = with_central_classes_set_aside(frame, job);
  settle(adjusted.size() > 0 ? adjusted : frame.points, signs, separable, job);
  return separable;
}

Matrix<double> signed_weights(const JointDraws& draws) {
  Matrix<double> weights = draws.projections.weights;
  for (Index k = 0; k < weights.size(); ++k) weights.data()[k] *= draws.signs.data()[k];
  return weights;
}

Matrix<double> residuals_of(const Cone& cone, const JointDraws& draws, const Job& job) {
  Matrix<double> weights = signed_weights(draws);
  for (Index d = 0; d < weights.rows(); ++d) {
    for (Index i = 0; i < weights.cols(); ++i) weights(d, i) *= cone.lengths()[i];
  }
  Matrix<double> residuals = draws.targets;
  cone.products().mix(job, weights, residuals, -1, 1);
  return residuals;
}

JointSampler::JointSampler(Frame& frame, std::uint64_t seed, const Job& job, double kappa,
                           std::vector<double> fixed_signs)
    : frame_(frame),
      seed_(seed),
      kappa_(kappa),
      fixed_signs_(std::move(fixed_signs)),
      known_separable_(frame.affinely_independent() || !fixed_signs_.empty()),
      adjusted_(known_separable_ ? Matrix<double>() : with_central_classes_set_aside(frame, job)),
      margins_(margins_of(frame, kappa)),
      cone_(fresh_cone(frame, margins_, job)) {}

Index JointSampler::batch_limit() const {
  // The batched solver's draws should stay in the cache, in whole vectors of them.
  const auto points = cone_.directions();
  return std::clamp<Index>((Index{1} << 17) / points.rows / 32 * 32, 32,
                           points.cols > Cone::kMaxExactDimensions ? 128 : 4096);
}

JointDraws JointSampler::draw(Index first, Index count, const Job& job, Index with_losses) {
  const auto points = cone_.directions();
  JointDraws draws{.targets = Matrix<double>(count, points.cols),
                   .signs = Matrix<double>(count, points.rows),
                   .kappa = kappa_};
  const Index keys = std::ranges::max(frame_.axis_keys) + 1;
  job.parallel_ranges(count, 16, [&](Index start, Index size) {
    std::vector<double> normals(keys);
    for (Index d = start; d < start + size; ++d) {
      Random(seed_, "joint target", first + d).fill_normal(normals);
      for (Index j = 0; j < points.cols; ++j) draws.targets(d, j) = normals[frame_.axis_keys[j]];
      // With no margin F grows with the target's squared length, so fixing that at its mean takes
      // out only noise.
      if (kappa_ == 0) {
        normalise(draws.targets.row(d));
        scale(draws.targets.row(d), std::sqrt(static_cast<double>(points.cols)));
      }
      if (fixed_signs_.empty()) {
        draw_signs(frame_.class_of, frame_.classes, seed_, first + d, draws.signs.row(d));
      } else {
        std::ranges::copy(fixed_signs_, draws.signs.row(d).begin());
      }
    }
  });
  if (kappa_ > 0) {
    draws.projections = project_separable(draws, job, with_losses);
  } else {
    draws.projections = cone_.project(draws.targets, draws.signs, job, with_losses);
    decide_separability(draws.signs, draws.projections.separated, job);
  }
  return draws;
}

void JointSampler::decide_separability(MatrixView<const double> signs, std::vector<char>& separable,
                                       const Job& job) const {
  if (known_separable_) std::ranges::fill(separable, 1);
  settle(adjusted_.size() > 0 ? adjusted_.view() : cone_.directions(), signs, separable, job);
}

// With a margin an inseparable draw has no solution, so separability is decided first.
Projections JointSampler::project_separable(const JointDraws& draws, const Job& job,
                                            Index with_losses) {
  const Index count = draws.signs.rows();
  const Index points = draws.signs.cols();
  Projections all{.values = std::vector<double>(count, kInfinity),
                  .weights = Matrix<double>(count, points, 0.0),
                  .separated = std::vector<char>(count),
                  .losses = Matrix<double>(std::min(count, with_losses), points, 0.0)};
  decide_separability(draws.signs, all.separated, job);
  std::vector<Index> kept = all_indices(count);
  std::erase_if(kept, [&](Index d) { return all.separated[d] == 0; });
  if (kept.empty()) return all;
  const Projections found =
      cone_.project(rows_of(draws.targets, kept), rows_of(draws.signs, kept), job,
                    std::ranges::lower_bound(kept, with_losses) - kept.begin());
  for (Index k = 0; k < std::ssize(kept); ++k) {
    all.values[kept[k]] = found.values[k];
    std::ranges::copy(found.weights.row(k), all.weights.row(kept[k]).begin());
    if (k < found.losses.rows())
      std::ranges::copy(found.losses.row(k), all.losses.row(kept[k]).begin());
  }
  return all;
}

}  // namespace popgeom

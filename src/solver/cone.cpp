// Chooses the solver, and scales the points so that the solvers' tolerances mean the same for all.
#include "solver/cone.hpp"

#include "core/random.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/products.hpp"
#include "linalg/vectors.hpp"
#include "solver/active_set.hpp"
#include "solver/admm.hpp"
#include "solver/orthogonal.hpp"
#include "solver/working_set.hpp"

namespace popgeom {
namespace {

constexpr Index kMaxGramPoints = 2048;
constexpr Index kMaxGramPointsAfterBatch = 4096;
// An approximate support can be singular, and float32 cannot tell.
constexpr float kRidgeOfLosses = 1e-4F;

// Where most points cannot be in the support, a working set keeps the solver's table in the cache.
bool all_at_once(Index points, Index dimensions) {
  return points <= kMaxGramPoints && (points <= 5 * dimensions || points * dimensions <= 100'000);
}

std::span<const double> row_if_any(MatrixView<const double> matrix, Index row) {
  return matrix.rows == 0 ? std::span<const double>() : matrix.row(row);
}

}  // namespace

Cone::Cone(Matrix<double> points, ConeMethod method, const Job& job, std::vector<double> margins)
    : directions_(std::move(points)),
      lengths_(directions_.rows()),
      products_(directions_),
      margins_(std::move(margins)),
      method_(method) {
  job.parallel_ranges(directions_.rows(), 256, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) lengths_[i] = normalise(directions_.row(i));
  });
  for (Index i = 0; i < std::ssize(margins_); ++i) {
    margins_[i] = lengths_[i] > 0 ? margins_[i] / lengths_[i] : 0;
  }
  restart(job);
}

void Cone::restart(const Job& job) {
  if (admm_) return admm_->restart();
  if (method_ == ConeMethod::kBatched ||
      (method_ == ConeMethod::kAutomatic && directions_.cols() > kMaxExactDimensions)) {
    gram_ = {};
    admm_ = std::make_unique<Admm>(products_, job);
  } else if (gram_.size() == 0 && all_at_once(directions_.rows(), directions_.cols())) {
    gram_ = gram(job, directions_);
  }
}

Cone::~Cone() = default;

// One class against the rest, say, touches a few dozen points whatever the dimensions.
bool Cone::small_supports(const Matrix<double>& weights) const {
  const Index support =
      std::ranges::count_if(weights.values(), [](double weight) { return weight > 0; }) /
      std::max<Index>(1, weights.rows());
  return support * support < 6 * std::min(directions_.rows(), 3 * directions_.cols());
}

// Signs only conjugate the support's Gram matrix, which leaves the diagonal of its inverse alone.
void Cone::write_losses(std::span<const double> weights, std::span<double> losses,
                        const Job& job) const {
  std::vector<Index> support = all_indices(directions_.rows());
  std::erase_if(support, [&](Index i) { return !(weights[i] > 0); });
  const Index size = std::ssize(support);
  if (size == 0) return;
  Matrix<float> products(size, size);
  if (const Matrix<float>* held = admm_ ? admm_->row_products() : nullptr) {
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j <= i; ++j) products(i, j) = (*held)(support[i], support[j]);
    }
  } else {
    Matrix<float> rows(size, directions_.cols());
    for (Index i = 0; i < size; ++i)
      std::ranges::copy(directions_.row(support[i]), rows.row(i).begin());
    lower_gram(job, rows, products);
  }
  for (Index i = 0; i < size; ++i) products(i, i) += kRidgeOfLosses;
  if (!cholesky(job, products)) return;
  const std::vector<double> inverse = inverse_diagonal(job, products);
  for (Index i = 0; i < size; ++i)
    losses[support[i]] = weights[support[i]] * weights[support[i]] / inverse[i];
}

Projections Cone::project(MatrixView<const double> targets, MatrixView<const double> signs,
                          const Job& job, Index with_losses) {
  const Index draws = targets.rows;
  const Index points = directions_.rows();
  Matrix<double> b(draws, points);
  products_.heights(job, targets, b);
  for (Index d = 0; d < signs.rows; ++d) {
    for (Index i = 0; i < points; ++i) b(d, i) *= signs(d, i);
  }
  for (Index d = 0; !margins_.empty() && d < draws; ++d) add_scaled(b.row(d), 1, margins_);

  Projections result{.values = std::vector<double>(draws),
                     .weights = b,
                     .separated = std::vector<char>(draws),
                     .losses = Matrix<double>(std::min(draws, with_losses), points, 0.0)};
  std::vector<Index> lacking_losses = all_indices(result.losses.rows());
  const std::vector<Index> left = admm_ ? admm_->solve(b, signs, result, job) : all_indices(draws);
  result.solved_exactly = std::ssize(left);
  const auto record = [&](Index draw, ActiveSet::Solution solution) {
    if (!solution.converged) {
      const auto own_signs = row_if_any(signs, draw);
      const auto weights = result.weights.row(draw);
      solution = margins_.empty()
                     ? solve_orthogonally(directions_, targets.row(draw), own_signs, weights, job)
                     : solve_least_distance(directions_, b.row(draw), own_signs, weights, job);
    }
    result.values[draw] = solution.value;
    result.separated[draw] = solution.strictly_feasible ? 1 : 0;
  };
  if (gram_.size() > 0) {
    job.parallel_ranges(draws, std::max<Index>(1, draws / 16), [&](Index first, Index count) {
      ActiveSet solver(gram_, directions_.cols());
      for (Index d = first; d < first + count; ++d) {
        const auto solution =
            solver.solve(b.row(d), row_if_any(signs, d), result.weights.row(d), job);
        record(d, solution);
        if (!solution.converged || d >= result.losses.rows()) continue;
        solver.write_losses(result.losses.row(d));
        lacking_losses[d] = -1;
      }
    });
  } else {
    job.parallel_for(std::ssize(left), [&](Index k) {
      const Index d = left[k];
      record(d, solve_on_working_set(directions_, b.row(d), row_if_any(signs, d), admm_ != nullptr,
                                     result.weights.row(d), job));
    });
  }

  std::erase(lacking_losses, -1);
  job.parallel_for(std::ssize(lacking_losses), [&](Index k) {
    write_losses(result.weights.row(lacking_losses[k]), result.losses.row(lacking_losses[k]), job);
  });

  if (method_ == ConeMethod::kAutomatic && admm_ && points <= kMaxGramPointsAfterBatch &&
      small_supports(result.weights)) {
    admm_.reset();
    gram_ = gram(job, directions_);
  }

  std::vector<double> inverse_lengths(points);
  for (Index i = 0; i < points; ++i) inverse_lengths[i] = lengths_[i] > 0 ? 1 / lengths_[i] : 0;
  for (Index d = 0; d < draws; ++d) {
    for (Index i = 0; i < points; ++i) result.weights(d, i) *= inverse_lengths[i];
  }
  return result;
}

}  // namespace popgeom

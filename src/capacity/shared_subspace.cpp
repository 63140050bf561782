// For each rank in turn, minimises the centres' summed squared cosines from several starts.
#include "capacity/shared_subspace.hpp"

#include <cmath>

#include "capacity/canonical_order.hpp"
#include "capacity/frame.hpp"
#include "core/check.hpp"
#include "core/random.hpp"
#include "core/vectorise.hpp"
#include "linalg/converted.hpp"
#include "linalg/minimise.hpp"
#include "linalg/products.hpp"
#include "linalg/vectors.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// Of a centre's allowance: where a penalty begins, and where it counts as swallowed.
constexpr double kPenalised = 0.3 * 0.3;
constexpr double kSwallowed = 0.2 * 0.2;
constexpr double kLeastAllowance = 1e-9;  // Below this, what is left of a centre is rounding.
constexpr double kLeastAllowanceInFloat32 = 0.01;
// Among symmetric centres, rounding would choose the principal axes and the way down from a saddle.
// Stretching each centre by up to this share chooses instead, and changes no cosine.
constexpr double kStretch = 0.05;
// The minimiser can turn a difference in the last digit into another optimum. So it sees the
// centres to this many bits, which the order of summing them does not reach.
constexpr int kBitsSeen = 12;
constexpr double kLeastSpreadSeen = 1e-3;  // Fainter axes hold more rounding, and get fewer bits.
constexpr int kRisesToStop = 3;
constexpr Index kRanksPastMostVariance = 10;
// Past either of these the cost has few local minima, one direction more or less changes little,
// and each step is slow. One start then serves, and ranks grow by longer steps.
constexpr Index kMostCentresForFullSearch = 128;
constexpr Index kHighestRankForFullSearch = 9;
constexpr Index kFewestCentresForQuickSearch = 13;
// If a quick search ends above this rank, the full one would only refine ranks that are not kept.
constexpr Index kHighestRankWorthRefining = 14;

std::vector<Index> nonzero_vectors(MatrixView<const double> gram) {
  double largest = 0;
  for (Index i = 0; i < gram.rows; ++i) largest = std::max(largest, gram(i, i));
  std::vector<Index> kept = all_indices(gram.rows);
  std::erase_if(kept, [&](Index i) { return gram(i, i) <= kSquaredResolution * largest; });
  return kept;
}

double coarsened(double value, double size) {
  const double step = std::ldexp(1.0, std::ilogb(size) - kBitsSeen);
  return step * std::round(value / step);
}

// The centres that are not zero, at unit length, on their principal axes from the largest down.
// They are in canonical order, so that nothing from here on knows the order of the classes.
struct Centres {
  Centres(MatrixView<const double> centre_gram, const Job& job) {
    const std::vector<Index> order = canonical_order(centre_gram, job);
    const Index count = centre_gram.rows;
    std::vector<double> stretches(count);
    Random random(0, "stretches");
    for (double& stretch : stretches) stretch = 1 + kStretch * random.uniform();
    Matrix<double> vectors(count, count);
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < count; ++j) {
        vectors(i, j) = stretches[i] * stretches[j] * centre_gram(order[i], order[j]);
      }
    }
    const std::vector<Index> places = nonzero_vectors(vectors);
    std::vector<double> variances = symmetric_eigen(vectors);
    std::ranges::reverse(variances);
    const Index rank = std::ranges::count_if(
        variances, [&](double variance) { return variance > kSquaredResolution * variances[0]; });
    axes = Matrix<double>(rank, count);
    exact_points = Matrix<double>(std::ssize(places), rank);
    for (Index k = 0; k < rank; ++k) {
      const auto vector = vectors.row(count - 1 - k);
      const double length = std::sqrt(variances[k]);
      for (Index i = 0; i < count; ++i) axes(k, order[i]) = stretches[i] * vector[i] / length;
      for (Index i = 0; i < std::ssize(places); ++i)
        exact_points(i, k) = length * vector[places[i]];
    }
    points = Matrix<double>(exact_points.rows(), rank);
    const double total = sum(variances);
    for (Index i = 0; i < points.rows(); ++i) {
      kept.push_back(order[places[i]]);
      const double length = normalise(exact_points.row(i)) / std::sqrt(total);
      lengths.push_back(coarsened(length, length));
      for (Index k = 0; k < rank; ++k) {
        const double spread = std::max(kLeastSpreadSeen, std::sqrt(variances[k] / total));
        points(i, k) = coarsened(exact_points(i, k), spread);
      }
      normalise(points.row(i));
    }
    cosines = gram(job, points);
    for (double left = 0.95 * total; left > 0 && rank_of_most_variance < rank;) {
      left -= variances[rank_of_most_variance++];
    }
  }

  bool full_search(Index rank) const {
    return !quick && points.rows() <= kMostCentresForFullSearch &&
           rank <= kHighestRankForFullSearch;
  }

  Index rank_after(Index rank) const {
    if (full_search(rank + 1)) return rank + 1;
    return rank + std::max<Index>(1, rank / (points.rows() > kMostCentresForFullSearch ? 2 : 4));
  }

  // What the search over ranks minimises. Among many centres, fitting chance correlations lowers
  // the cosines a little at every rank, and only shortens the centres. So a rank must pay its way.
  double merit(double mean_abs_cosine, Index rank) const {
    if (points.rows() <= kMostCentresForFullSearch) return mean_abs_cosine;
    return mean_abs_cosine / square(1 - ratio(rank, points.rows()));
  }

  // The share of its squared length against which each centre's remainder is judged. A strong
  // shared direction takes most of every centre, so none counts as longer than twice the median
  // that the first `rank` principal axes leave.
  std::vector<double> allowances(Index rank) const {
    std::vector<double> values(points.rows());
    for (Index i = 0; i < points.rows(); ++i) {
      values[i] = square(lengths[i]) * squared_norm(points.row(i).subspan(rank));
    }
    const double longest = 4 * upper_median(values);
    for (Index i = 0; i < points.rows(); ++i) {
      values[i] = std::clamp(longest / square(lengths[i]), kLeastAllowance, 1.0);
    }
    return values;
  }

  std::vector<Index> kept;  // Each point's class.
  std::vector<double> lengths;
  Matrix<double> axes;  // As combinations of all the centres.
  Matrix<double> exact_points;
  Matrix<double> points;  // As the search sees them.
  Matrix<double> cosines;
  Index rank_of_most_variance = 0;
  bool quick = false;
};

struct Fit {
  Matrix<double> basis;  // Axes by rank, with orthonormal columns.
  double cost = kInfinity;
  double merit = kInfinity;
  std::vector<Index> swallowed;

  bool swallows() const { return !swallowed.empty(); }
};

// The cost of the span of any matrix's columns, so the minimiser needs no constraint.
template <class T>
class Cost {
 public:
  Cost(const Centres& centres, Index rank, const Job& job)
      : centres_(centres),
        job_(job),
        points_(converted<T>(centres.points)),
        cosines_(converted<T>(centres.cosines)),
        basis_(points_.cols(), rank),
        gradient_(points_.cols(), rank),
        scratch_(points_.cols(), rank),
        triangle_(rank, rank),
        inverse_(rank, rank),
        overlap_(rank, rank),
        along_(points_.rows(), rank),
        pull_(points_.rows(), rank),
        left_(cosines_),
        inverse_share_(points_.rows()),
        allowances_(centres.allowances(rank)) {}

  double operator()(std::span<const double> x, std::span<double> gradient) {
    if (!project_out(x)) return kInfinity;
    const Index count = left_.rows();
    for (Index i = 0; i < count; ++i) inverse_share_[i] = 1 / left_(i, i);
    // Turns left_ into the cost's derivative with respect to it.
    double cost = 0;
    for (Index i = 0; i < count; ++i) {
      const double inverse = inverse_share_[i];
      if (!(inverse > 0)) return kInfinity;
      left_(i, i) = 0;
      const double squared_cosines =
          inverse * weigh(left_.row(i), inverse_share_, inverse_share_[i]);
      const double excess = kPenalised * allowances_[i] * inverse;
      const double shortfall = excess > 1 ? std::log(excess) : 0;
      cost += squared_cosines / 2 + square(shortfall);
      left_(i, i) = static_cast<T>(-(squared_cosines + 2 * shortfall) * inverse);
    }
    multiply(job_, left_, along_, pull_, T{-2});
    multiply(job_, transposed(points_), pull_, scratch_);
    gemm(transposed(along_), pull_, overlap_);
    gemm(basis_, overlap_, scratch_, T{-1}, T{1});
    gemm(scratch_, transposed(inverse_), gradient_);
    std::ranges::copy(gradient_.values(), gradient.begin());
    return cost;
  }

  Fit fit(std::span<const double> x, double cost) {
    if (!std::isfinite(cost) || !project_out(x)) return {.swallowed = all_indices(left_.rows())};
    Fit result;
    for (Index i = 0; i < left_.rows(); ++i) {
      if (left_(i, i) < kSwallowed * allowances_[i]) result.swallowed.push_back(i);
    }
    result.basis = basis_;
    result.cost = cost;
    result.merit = centres_.merit(mean_cosines(left_).absolute, basis_.cols());
    return result;
  }

 private:
  // Multiplies each value by its weight and by `factor`, and returns the weighted sum of squares.
  POPGEOM_VECTORISED static T weigh(std::span<T> row, std::span<const T> weights, T factor) {
    T* values = row.data();
    const T* weight = weights.data();
    const Index size = std::ssize(row);
    T total = 0;
#pragma omp simd reduction(+ : total)
    for (Index j = 0; j < size; ++j) {
      total += values[j] * values[j] * weight[j];
      values[j] *= weight[j] * factor;
    }
    return total;
  }

  bool project_out(std::span<const double> x) {
    std::ranges::copy(x, scratch_.data());
    gemm(transposed(scratch_), scratch_, triangle_);
    if (!potrf(triangle_)) return false;
    // Products are so much faster than divisions that two of them pay for the inverse.
    std::ranges::fill(inverse_.values(), T{0});
    for (Index k = 0; k < inverse_.rows(); ++k) inverse_(k, k) = 1;
    divide_right(inverse_, transposed(triangle_));
    gemm(scratch_, inverse_, basis_);
    multiply(job_, points_, basis_, along_);
    std::copy_n(cosines_.data(), left_.size(), left_.data());
    multiply(job_, along_, transposed(along_), left_, T{-1}, T{1});
    return true;
  }

  const Centres& centres_;
  const Job& job_;
  Matrix<T> points_, cosines_, basis_, gradient_, scratch_, triangle_, inverse_, overlap_, along_,
      pull_, left_;
  std::vector<T> inverse_share_;
  std::vector<double> allowances_;
};

// Start 0 extends the last optimum: if it is the only start, by the next principal axes. Start 1
// is the principal axes, and the rest are random.
Matrix<double> starting_point(const Centres& centres, const Fit& last, Index rank, Index start) {
  // Random combinations of the centres do not depend on the axes' arbitrary signs.
  Matrix<double> x(centres.points.cols(), rank);
  const bool random = start != 1 && centres.full_search(rank);
  if (random) {
    Matrix<double> weights(centres.points.rows(), rank);
    Random(0, "shared subspace", 4 * rank + start).fill_normal(weights.values());
    gemm(transposed(centres.points), weights, x, 1 / std::sqrt(ratio(weights.rows(), 1)));
  }
  for (Index i = 0; i < x.rows(); ++i) {
    if (start == 0 && last.basis.size() > 0) std::ranges::copy(last.basis.row(i), x.row(i).begin());
    if (random) continue;
    for (Index k = start == 0 ? last.basis.cols() : 0; k < rank; ++k) x(i, k) = i == k ? 1 : 0;
  }
  return x;
}

// Moves `x` downhill, and returns its cost.
template <class T>
double descend(const Centres& centres, const Fit& last, Matrix<double>& x, const Job& job) {
  const Index rank = x.cols();
  Cost<T> cost(centres, rank, job);
  const bool full = centres.full_search(rank);
  if (!full && last.basis.size() > 0) {
    // A few steps cannot bring a dominant axis back in, if the last optimum leans away from it.
    Matrix<double> axes = starting_point(centres, last, rank, 1);
    std::vector<double> gradient(x.size());
    if (cost(axes.values(), gradient) < cost(x.values(), gradient)) x = std::move(axes);
  }
  const auto objective = [&](std::span<const double> at, std::span<double> gradient) {
    job.checkpoint();
    return cost(at, gradient);
  };
  return minimise(objective, x.values(), full ? 1e-5 : 1e-3, full ? 300 : 25);
}

Fit fit_from(const Centres& centres, const Fit& last, Index rank, Index start, const Job& job) {
  Matrix<double> x = starting_point(centres, last, rank, start);
  const bool coarse = !centres.full_search(rank) &&
                      std::ranges::min(centres.allowances(rank)) >= kLeastAllowanceInFloat32;
  const double cost =
      coarse ? descend<float>(centres, last, x, job) : descend<double>(centres, last, x, job);
  return Cost<double>(centres, rank, job).fit(x.values(), cost);
}

// Several ranks at once keep the threads busy. One task extends `last` through them in turn.
std::vector<Fit> best_fits(const Centres& centres, const Fit& last, std::span<const Index> ranks,
                           const Job& job) {
  const Index count = std::ssize(ranks);
  const Index starts = centres.full_search(ranks[0]) ? 4 : 1;
  std::vector<Fit> fits(starts * count);
  job.parallel_for(1 + (starts - 1) * count, [&](Index task) {
    if (task > 0) {
      const Index k = std::ssize(fits) - task;  // The random starts take longest, and go first.
      fits[k] = fit_from(centres, last, ranks[k % count], k / count, job);
      return;
    }
    for (Index k = 0; k < count; ++k)
      fits[k] = fit_from(centres, k == 0 ? last : fits[k - 1], ranks[k], 0, job);
  });
  const auto order = [](const Fit& fit) { return std::pair(fit.swallows(), fit.cost); };
  for (Index k = count; k < std::ssize(fits); ++k) {
    if (order(fits[k]) < order(fits[k % count])) fits[k % count] = std::move(fits[k]);
  }
  fits.resize(count);
  return fits;
}

Fit search(const Centres& centres, std::optional<Index> rank, const Job& job) {
  Fit last{.merit = mean_cosines(centres.cosines).absolute};
  const Index possible =
      std::max<Index>(0, std::min(centres.points.rows() - 2, centres.points.cols() - 1));
  require(rank.value_or(0) <= possible, "rank can be at most ", possible,
          " for these class centres, not ", rank.value_or(0));
  const Index highest =
      rank.value_or(std::min(possible, centres.rank_of_most_variance + kRanksPastMostVariance));
  Fit best = last;
  for (Index k = 0, rises = 0; k < highest && rises < kRisesToStop;) {
    // As many ranks as must be tried whatever they show.
    std::vector<Index> ranks;
    while (k < highest && rises + std::ssize(ranks) < kRisesToStop) {
      k = std::min(highest, centres.rank_after(k));
      ranks.push_back(k);
    }
    for (Fit& fit : best_fits(centres, last, ranks, job)) {
      rises = !rank && fit.merit >= last.merit ? rises + 1 : 0;
      if (rank || (!fit.swallows() && fit.merit < best.merit - 1e-9)) best = fit;
      last = std::move(fit);
    }
  }
  return best;
}

}  // namespace

MeanCosines mean_cosines(MatrixView<const double> gram) {
  const std::vector<Index> kept = nonzero_vectors(gram);
  const Index count = std::ssize(kept);
  if (count < 2) return {kUndefined, kUndefined};
  std::vector<double> inverse_lengths(gram.rows);
  for (const Index i : kept) inverse_lengths[i] = 1 / std::sqrt(gram(i, i));
  MeanCosines total;
  for (const Index i : kept) {
    for (Index j = 0; j < i; ++j) {
      const double cosine = gram(i, j) * inverse_lengths[i] * inverse_lengths[j];
      total.with_sign += cosine;
      total.absolute += std::abs(cosine);
    }
  }
  const double weight = ratio(2, count * (count - 1));
  return {weight * total.with_sign, weight * total.absolute};
}

SharedSubspace find_shared_subspace(MatrixView<const double> centre_gram, std::optional<Index> rank,
                                    Search effort, const Job& job) {
  SharedSubspace result{.share_left = std::vector<double>(centre_gram.rows, 1.0),
                        .swallowed = std::vector<bool>(centre_gram.rows)};
  if (rank == 0 || nonzero_vectors(centre_gram).empty()) return result;
  Centres centres(centre_gram, job);
  centres.quick = centres.points.rows() >= kFewestCentresForQuickSearch;
  Fit fit = search(centres, rank, job);
  if (centres.quick && effort == Search::kThorough &&
      centres.points.rows() <= kMostCentresForFullSearch &&
      fit.basis.cols() <= kHighestRankWorthRefining) {
    centres.quick = false;
    fit = search(centres, rank, job);
  }
  require(fit.basis.cols() == rank.value_or(fit.basis.cols()), "no subspace of rank ",
          rank.value_or(0), " leaves every class centre standing: use a lower rank");
  if (fit.basis.cols() == 0) return result;
  result.combinations = Matrix<double>(fit.basis.cols(), centre_gram.rows);
  gemm(transposed(fit.basis), centres.axes, result.combinations);
  Matrix<double> along(centres.points.rows(), fit.basis.cols());
  gemm(centres.exact_points, fit.basis, along);
  for (Index i = 0; i < along.rows(); ++i) {
    result.share_left[centres.kept[i]] = 1 - squared_norm(along.row(i));
  }
  for (const Index i : fit.swallowed) result.swallowed[centres.kept[i]] = true;
  return result;
}

}  // namespace popgeom

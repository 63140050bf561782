// Everything is a sum over entries of the ridge readout's hat matrix.
#include "inference/label_test.hpp"

#include <cmath>

#include "capacity/frame.hpp"
#include "core/random.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/products.hpp"
#include "stats/distributions.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kShuffles = 199;
// An effect that this many rows do not show is too small to show in capacity.
constexpr Index kMostRows = 1500;
constexpr Index kRowsPerClass = 4;
constexpr double kPlainly = 0.001;

using Members = std::vector<std::vector<Index>>;

// X inverse(X'X + ridge) X' is the same matrix, and cheaper where features are few.
Matrix<float> hat_from_features(const Population& population, const Job& job) {
  Matrix<double> points = population.to_matrix(job.part(0));
  const Index rows = points.rows();
  subtract_mean(points, std::vector<double>(rows, ratio(1, rows)), job);
  Matrix<double> shifted = gram(job, transposed(points));
  const double ridge = squared_norm(points.values()) * ratio(1, points.cols());
  if (!(ridge > 0)) return Matrix<float>(rows, rows, 0.0F);
  for (Index j = 0; j < points.cols(); ++j) shifted(j, j) += ridge;
  if (!cholesky(job, shifted)) throw std::runtime_error("the labels' test could not be set up");
  divide_right(points, transposed(shifted));
  Matrix<float> whitened(rows, points.cols());
  std::ranges::copy(points.values(), whitened.data());
  Matrix<float> hat(rows, rows);
  multiply(job, whitened, transposed(whitened), hat);
  return hat;
}

// K inverse(K + ridge) for the centred rows, with the mean eigenvalue as the ridge.
Matrix<float> hat_matrix(const Population& population, const Job& job) {
  if (population.has_features() && 2 * population.features() < population.rows())
    return hat_from_features(population, job);
  const Matrix<double> gram = population.inner_products(job.part(0)).gram;
  const Index rows = gram.rows();
  std::vector<double> means(rows);
  for (Index i = 0; i < rows; ++i) means[i] = mean(gram.row(i));
  const double overall = mean(means);
  double trace = 0;
  for (Index i = 0; i < rows; ++i) trace += gram(i, i) - overall;
  Matrix<float> shifted(rows, rows, 0.0F);
  if (!(trace > 0)) return shifted;
  const double inverse_ridge = ratio(std::min(rows, population.features()), 1) / trace;
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j <= i; ++j) {
      shifted(i, j) =
          static_cast<float>((gram(i, j) - means[i] - means[j] + overall) * inverse_ridge);
    }
    shifted(i, i) += 1;
  }
  if (!cholesky(job, shifted)) throw std::runtime_error("the labels' test could not be set up");
  invert_from_factor(job, shifted);
  for (float& value : shifted.values()) value = -value;
  for (Index i = 0; i < rows; ++i) shifted(i, i) += 1;
  return shifted;
}

// The sum of the entries between `members`.
double block_sum(const Matrix<float>& hat, std::span<const Index> members) {
  double total = 0;
  for (Index k = 0; k < std::ssize(members); ++k) {
    const float* row = hat.row(members[k]).data();
    float before = 0;
#pragma omp simd reduction(+ : before)
    for (Index j = 0; j < k; ++j) before += row[members[j]];
    total += 2 * before + row[members[k]];
  }
  return total;
}

template <class Label>
Members members_of(std::span<const Index> rows, Index classes, const Label& label_of) {
  Members members(classes);
  for (Index i = 0; i < std::ssize(rows); ++i) members[label_of(rows[i])].push_back(i);
  std::erase_if(members, [](const auto& one) { return one.empty(); });
  // Labellings that differ only in their names must tie exactly.
  std::ranges::sort(members);
  return members;
}

double explained(const Matrix<float>& hat, const Members& members) {
  double total = 0;
  for (const auto& one : members) total += block_sum(hat, one) * ratio(1, std::ssize(one));
  return total;
}

// Weighing pairs by one over their lag sees slow drift as well as quick.
double chance_of_drift(const Matrix<float>& hat, const Members& members, const Job& job) {
  std::vector<double> scores(members.size()), spreads(members.size());
  job.parallel_for(std::ssize(members), [&](Index c) {
    const std::vector<Index>& rows = members[c];
    const Index size = std::ssize(rows);
    if (size < 4) return;
    std::vector<double> nearness(size), sums(size), weights(size);
    for (Index lag = 1; lag < size; ++lag) nearness[lag] = ratio(1, lag);
    for (Index i = 0; i < size; ++i) {
      const float* row = hat.row(rows[i]).data();
      double total = -row[rows[i]];
      double weight = 0;
      for (Index j = 0; j < size; ++j) {
        total += row[rows[j]];
        weight += nearness[std::abs(i - j)];
      }
      sums[i] = total;
      weights[i] = weight;
    }
    // Taking each row's own level out leaves what only pairs can tell (Szekely and Rizzo 2014).
    for (std::vector<double>* totals : {&sums, &weights}) {
      const double overall = sum(*totals) * ratio(1, 2 * (size - 1));
      for (double& total : *totals) total = (total - overall) * ratio(1, size - 2);
    }
    double score = 0;
    double spread = 0;
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j < i; ++j) {
        const double term = (hat(rows[i], rows[j]) - sums[i] - sums[j]) *
                            (nearness[i - j] - weights[i] - weights[j]);
        score += term;
        spread += square(term);
      }
    }
    scores[c] = score;
    spreads[c] = spread * ratio(size - 1, size - 3);
  });
  const double spread = sum(spreads);
  return spread > 0 ? normal_cdf(-sum(scores) / std::sqrt(spread)) : 1;
}

// Drift knows nothing of the labels, so it makes steps of the same size at any place.
std::vector<double> steps(const Matrix<float>& hat, const Members& members, std::uint64_t seed) {
  const Index width = std::clamp<Index>(hat.rows() / std::ssize(members) / 4, 1, 25);
  const std::vector<Index> all = all_indices(hat.rows());
  const auto window = [&](Index first, Index count) {
    return block_sum(hat, std::span(all).subspan(first, count));
  };
  std::vector<double> at_cut;
  for (Index first = 0; first + 2 * width <= hat.rows(); ++first) {
    at_cut.push_back(2 * (window(first, width) + window(first + width, width)) -
                     window(first, 2 * width));
  }
  std::vector<double> statistics(kShuffles + 1);
  Random random(seed, "cuts");
  for (const auto& one : members) {
    const Index cut = one[0] - width;
    if (cut < 0 || cut >= std::ssize(at_cut)) continue;
    statistics[0] += at_cut[cut];
    for (Index k = 1; k <= kShuffles; ++k)
      statistics[k] += at_cut[random.below(std::ssize(at_cut))];
  }
  return statistics;
}

double share_at_least(std::span<const double> values, double observed) {
  return ratio(
      std::ranges::count_if(values, [&](double value) { return value >= observed - 1e-9; }),
      std::ssize(values));
}

std::vector<Index> rows_tested(const Classes& classes, const Design& design, std::uint64_t seed) {
  const auto distinct = design.distinct_rows();
  const Index most = std::clamp(kRowsPerClass * classes.count(), kMostRows, 4 * kMostRows);
  std::vector<Index> rows = Random(seed, "rows of the test").sample(std::ssize(distinct), most);
  for (Index& row : rows) row = distinct[row];
  return rows;
}

}  // namespace

LabelStatistics label_statistics(const Population& population, const Classes& classes,
                                 const Design& design, std::uint64_t seed, const Job& job) {
  const std::vector<Index> rows = rows_tested(classes, design, seed);
  const Matrix<float> hat = hat_matrix(population.subset(rows), job);
  const Members members =
      members_of(rows, classes.count(), [&](Index row) { return classes.of(row); });
  LabelStatistics result{.shuffles = std::vector<double>(kShuffles + 1)};
  result.shuffles[0] = explained(hat, members);
  job.parallel_ranges(kShuffles, 8, [&](Index first, Index count) {
    for (Index k = first; k < first + count; ++k) {
      const std::vector<Index> labels = design.shuffled(seed, k);
      result.shuffles[k + 1] =
          explained(hat, members_of(rows, classes.count(), [&](Index row) { return labels[row]; }));
    }
  });
  if (design.sorted()) {
    result.chance_of_drift = chance_of_drift(hat, members, job);
    result.steps = steps(hat, members, seed);
  }
  job.advance(1);
  return result;
}

bool drifting(std::span<const LabelStatistics* const> of_same_rows) {
  return std::ranges::any_of(of_same_rows, [&](const LabelStatistics* one) {
    return one->chance_of_drift < kPlainly * ratio(1, std::ssize(of_same_rows));
  });
}

std::vector<double> steps_under_drift(const Population& population, const Classes& classes,
                                      const Design& design, std::uint64_t seed, const Job& job) {
  if (!design.sorted()) return {};
  const std::vector<Index> rows = rows_tested(classes, design, seed);
  const Matrix<float> hat = hat_matrix(population.subset(rows), job);
  const Members members =
      members_of(rows, classes.count(), [&](Index row) { return classes.of(row); });
  return chance_of_drift(hat, members, job) < kPlainly ? steps(hat, members, seed)
                                                       : std::vector<double>();
}

std::vector<double> standard_scores(std::vector<double> statistics) {
  const double centre = mean(statistics);
  const double spread = std::sqrt(variance(statistics));
  for (double& value : statistics)
    value = spread > 1e-6 * std::abs(centre) ? (value - centre) / spread : 0;
  return statistics;
}

std::vector<PermutationP> permutation_p(std::vector<std::vector<double>> statistics) {
  std::vector<PermutationP> result(statistics.size(), {0, 0});
  std::vector<Index> order;
  for (Index k = 0; k < std::ssize(statistics); ++k) {
    std::vector<double>& values = statistics[k];
    if (values.empty()) continue;
    values = standard_scores(std::move(values));
    order.push_back(k);
  }
  std::ranges::sort(order, {}, [&](Index k) { return statistics[k][0]; });
  std::vector<double> largest;
  for (const Index k : order) {
    const std::vector<double>& values = statistics[k];
    largest.resize(values.size(), -kInfinity);
    for (std::size_t i = 0; i < values.size(); ++i) largest[i] = std::max(largest[i], values[i]);
    result[k] = {share_at_least(values, values[0]), share_at_least(largest, values[0])};
  }
  for (Index i = std::ssize(order) - 2; i >= 0; --i) {
    double& own = result[order[i]].p_corrected;
    own = std::max(own, result[order[i + 1]].p_corrected);
  }
  return result;
}

}  // namespace popgeom

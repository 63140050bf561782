// Each curve is a running count by class and rank, over another.
#include "compare/curves.hpp"

#include <numeric>

#include "stats/summary.hpp"

namespace popgeom {
namespace {

// Classes by k: events at that rank or before it.
using Counts = Matrix<double>;

void accumulate(std::span<double> counts) {
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
}

Counts places(const Classes& classes, Index k) {
  Counts counts(classes.count(), k);
  for (Index c = 0; c < classes.count(); ++c) {
    for (Index i = 0; i < k; ++i) counts(c, i) = static_cast<double>(classes.size(c) * (i + 1));
  }
  return counts;
}

Curves shares(Counts part, const Counts& whole) {
  const auto divide = [](double a, double b) { return b > 0 ? a / b : kUndefined; };
  std::vector<double> parts(part.cols());
  std::vector<double> wholes(part.cols());
  for (Index c = 0; c < part.rows(); ++c) {
    add_scaled(parts, 1, part.row(c));
    add_scaled(wholes, 1, whole.row(c));
    std::ranges::transform(part.row(c), whole.row(c), part.row(c).begin(), divide);
  }
  std::ranges::transform(parts, wholes, parts.begin(), divide);
  return {std::move(parts), std::move(part)};
}

}  // namespace

Curves purity_curves(const Neighbors& neighbors, const Classes& classes, const Job& job) {
  Counts alike(classes.count(), neighbors.cols(), 0);
  job.parallel_for(classes.count(), [&](Index c) {
    std::vector<Index> at_rank(neighbors.cols());
    for (const Index row : classes.members(c)) {
      const auto list = neighbors.row(row);
      for (Index i = 0; i < neighbors.cols(); ++i) at_rank[i] += classes.of(list[i]) == c ? 1 : 0;
    }
    std::ranges::copy(at_rank, alike.row(c).begin());
    accumulate(alike.row(c));
  });
  return shares(std::move(alike), places(classes, neighbors.cols()));
}

Overlap overlap_curves(const Neighbors& before, const Neighbors& after, const Classes& classes,
                       const Job& job) {
  const auto k = static_cast<std::int32_t>(before.cols());
  // The last column takes the rows that are in one list only.
  Counts kept(classes.count(), k + 1, 0);
  Counts kept_alike(classes.count(), k + 1, 0);
  job.parallel_ranges(classes.count(), classes.count() / 256 + 1, [&](Index first, Index count) {
    std::vector<std::int32_t> rank_before(classes.rows(), k);
    for (Index c = first; c < first + count; ++c) {
      for (const Index row : classes.members(c)) {
        for (std::int32_t i = 0; i < k; ++i) rank_before[before(row, i)] = i;
        for (std::int32_t i = 0; i < k; ++i) {
          const Index in_both = std::max(i, rank_before[after(row, i)]);
          kept(c, in_both) += 1;
          kept_alike(c, in_both) += static_cast<double>(classes.of(after(row, i)) == c);
        }
        for (const std::int32_t other : before.row(row)) rank_before[other] = k;
      }
      accumulate(kept.row(c));
      accumulate(kept_alike.row(c));
    }
  });
  const Counts shared(kept.view().col_range(0, k));
  return {shares(shared, places(classes, k)),
          shares(Counts(kept_alike.view().col_range(0, k)), shared)};
}

std::vector<double> change_errors(const Curves& before, const Curves& after,
                                  const Classes& classes) {
  std::vector<double> errors(before.overall.size());
  std::vector<double> influence(classes.count());
  for (Index i = 0; i < std::ssize(errors); ++i) {
    const double change = after.overall[i] - before.overall[i];
    for (Index c = 0; c < classes.count(); ++c) {
      const double weight = ratio(classes.size(c) * classes.count(), classes.rows());
      influence[c] = weight * (after.per_class(c, i) - before.per_class(c, i) - change);
    }
    errors[i] = standard_error(influence);
  }
  return errors;
}

double chance_purity(const Classes& classes) {
  Index pairs = 0;
  for (Index c = 0; c < classes.count(); ++c) pairs += classes.size(c) * (classes.size(c) - 1);
  return ratio(pairs, classes.rows() * (classes.rows() - 1));
}

std::vector<double> purity_ceiling(const Classes& classes, Index k) {
  std::vector<double> ceiling;
  for (Index nearest = 1; nearest <= k; ++nearest) {
    Index alike = 0;
    for (Index c = 0; c < classes.count(); ++c) {
      alike += classes.size(c) * std::min(nearest, classes.size(c) - 1);
    }
    ceiling.push_back(ratio(alike, classes.rows() * nearest));
  }
  return ceiling;
}

}  // namespace popgeom

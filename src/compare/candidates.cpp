// A list fills to twice k and is then cut back, which costs less than keeping a heap.
#include "compare/candidates.hpp"

#include <bit>

namespace popgeom {
namespace {

// A value that at least k are within, and few more. Bisection by counting has no branch to guess.
// The bits of floats that are not negative are in the same order as the floats.
POPGEOM_VECTORISED float about_kth(std::span<const float> values, Index k) {
  const auto bits = [](float value) { return std::bit_cast<std::int32_t>(value); };
  std::int32_t low = INT32_MAX;
  std::int32_t high = 0;
  for (const float value : values) {
    low = std::min(low, bits(value));
    high = std::max(high, bits(value));
  }
  for (Index within_high = std::ssize(values); low < high && within_high > k + k / 64;) {
    const std::int32_t middle = low + (high - low) / 2;
    std::int32_t within = 0;
    for (const float value : values) within += bits(value) <= middle ? 1 : 0;
    if (within < k) {
      low = middle + 1;
    } else {
      high = middle;
      within_high = within;
    }
  }
  return std::bit_cast<float>(high);
}

}  // namespace

// Distances in wide data crowd together, and so more of them are in doubt.
Index Candidates::capacity(Index rows, Index features, Index k) {
  return std::min(rows, k + std::max({k, Index{316}, features / 32}));
}

Candidates::Candidates(const Points& points, Index k)
    : k_(k),
      lists_(points.rows(), capacity(points.rows(), points.features(), k)),
      sizes_(points.rows()),
      limits_(points.rows(), std::numeric_limits<float>::infinity()),
      guesses_(limits_) {}

Candidates::Inbox Candidates::inbox(Index first_row, Index count) {
  for (Index row = first_row; row < first_row + count; ++row) {
    POPGEOM_PREFETCH(&lists_(row, sizes_[row]), 1);
  }
  return {lists_.view().row_range(first_row, count), &sizes_[first_row], &limits_[first_row]};
}

void Candidates::prune(Index row, const Quantised& quantised) {
  if (sizes_[row] <= k_) return;
  thread_local std::vector<float> distances;
  distances.resize(lists_.cols());
  std::ranges::transform(of(row), distances.begin(), &Candidate::screened);
  const float kth = about_kth(std::span(distances).first(sizes_[row]), k_);
  const float limit = limits_[row] = std::min(limits_[row], quantised.limit(row, kth));
  Candidate* kept = &lists_(row, 0);
  for (const Candidate candidate : of(row)) {
    *kept = candidate;
    kept += candidate.screened <= limit ? 1 : 0;
  }
  sizes_[row] = kept - &lists_(row, 0);
}

void Candidates::make_room(Index row, const Quantised& quantised) {
  prune(row, quantised);
  if (8 * (lists_.cols() - sizes_[row]) <= lists_.cols() - k_) give_up(row);
}

void Candidates::guess(Index row, std::span<const float> sample, Index rank,
                       const Quantised& quantised) {
  guesses_[row] = about_kth(sample, rank);
  limits_[row] = quantised.limit(row, guesses_[row]);
}

void Candidates::finish(Index row, const Quantised& quantised) {
  prune(row, quantised);
  Index within = 0;
  for (const Candidate candidate : of(row)) within += candidate.screened <= guesses_[row] ? 1 : 0;
  if (within < k_) give_up(row);
}

void Candidates::give_up(Index row) {
  sizes_[row] = 0;
  limits_[row] = -std::numeric_limits<float>::infinity();
}

}  // namespace popgeom

// A list fills to twice k and is then cut back, which costs less than keeping a heap.
#include "compare/candidates.hpp"

#include <bit>

namespace popgeom {
namespace {

constexpr std::size_t kLanes = 16;

// A value that at least k are within, and few more. Bisection by counting has no branch to guess.
// The bits of floats that are not negative are in the same order as the floats.
POPGEOM_VECTORISED float about_kth(std::span<const Candidate> list, std::int32_t* bits, Index k) {
  std::int32_t low = INT32_MAX;
  std::int32_t high = 0;
  for (std::size_t i = 0; i < list.size(); ++i) {
    bits[i] = std::bit_cast<std::int32_t>(list[i].screened);
    low = std::min(low, bits[i]);
    high = std::max(high, bits[i]);
  }
  std::fill_n(bits + list.size(), kLanes, INT32_MAX);
  const std::size_t padded = (list.size() + kLanes - 1) / kLanes * kLanes;
  for (Index within_high = std::ssize(list); low < high && within_high > k + k / 64;) {
    const std::int32_t middle = low + (high - low) / 2;
    std::int32_t within = 0;
    for (std::size_t i = 0; i < padded; ++i) within += bits[i] <= middle ? 1 : 0;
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
      limits_(points.rows(), std::numeric_limits<float>::infinity()) {}

Candidates::Inbox Candidates::inbox(Index first_row, Index count) {
  for (Index row = first_row; row < first_row + count; ++row) {
    __builtin_prefetch(&lists_(row, sizes_[row]), 1);
  }
  return {lists_.view().row_range(first_row, count), &sizes_[first_row], &limits_[first_row]};
}

void Candidates::prune(Index row, const Quantised& quantised) {
  if (sizes_[row] <= k_) return;
  thread_local std::vector<std::int32_t> scratch;
  scratch.resize(lists_.cols() + kLanes);
  const float kth = about_kth(of(row), scratch.data(), k_);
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
  if (8 * (lists_.cols() - sizes_[row]) > lists_.cols() - k_) return;
  sizes_[row] = 0;
  limits_[row] = -std::numeric_limits<float>::infinity();
}

}  // namespace popgeom

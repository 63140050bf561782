// A bucket sort: on a few hundred distances, a comparison sort spends its time on wrong guesses at
// branches.
#include "compare/ranking.hpp"

#include <algorithm>
#include <numeric>

namespace popgeom {
namespace {

constexpr std::size_t kLargestUnsorted = 24;

}  // namespace

// Leaves each key within kLargestUnsorted places of its own.
void RankKeys::spread(std::span<std::uint64_t> keys) {
  if (keys.size() <= kLargestUnsorted) return;
  std::uint64_t low = UINT64_MAX;
  std::uint64_t high = 0;
  for (const std::uint64_t key : keys) {
    low = std::min(low, key);
    high = std::max(high, key);
  }
  const int range_bits = static_cast<int>(std::bit_width(high - low));
  const int shift = std::max(0, range_bits - static_cast<int>(std::bit_width(keys.size())) - 1);
  starts_.assign(((high - low) >> shift) + 1, 0);
  bool crowded = false;
  for (const std::uint64_t key : keys)
    crowded |= ++starts_[(key - low) >> shift] > kLargestUnsorted;
  std::exclusive_scan(starts_.begin(), starts_.end(), starts_.begin(), 0U);
  copy_.assign(keys.begin(), keys.end());
  for (const std::uint64_t key : copy_) keys[starts_[(key - low) >> shift]++] = key;
  for (std::size_t first = 0, end = 0; crowded && first < keys.size(); first = end) {
    const std::uint64_t bucket = (keys[first] - low) >> shift;
    while (end < keys.size() && (keys[end] - low) >> shift == bucket) ++end;
    spread(keys.subspan(first, end - first));
  }
}

void RankKeys::write_nearest(std::span<std::uint64_t> keys, std::span<std::int32_t> nearest) {
  spread(keys);
  for (std::size_t i = 1; i < keys.size(); ++i) {
    const std::uint64_t key = keys[i];
    std::size_t place = i;
    for (; place > 0 && keys[place - 1] > key; --place) keys[place] = keys[place - 1];
    keys[place] = key;
  }
  for (std::size_t i = 0; i < nearest.size(); ++i) {
    nearest[i] = static_cast<std::int32_t>(keys[i] & row_mask_);
  }
}

}  // namespace popgeom

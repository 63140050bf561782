// Fetching two rows costs far more than their distance. So a group of rows stays in cache while the
// others stream past it in order, a slice of features at a time.
#include "compare/rescore.hpp"

#include <numeric>

#include "compare/ranking.hpp"
#include "compare/squared_distance.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// How many of a group's rows should want each row that streams past.
constexpr Index kUsesOfRow = 12;

constexpr Index kSliceWidth = 128;

POPGEOM_VECTORISED void add_squared_distances(std::span<const Shortlists::Pair> pairs,
                                              const double* group, const double* all,
                                              double* squared) {
  for (std::size_t p = 0; p < pairs.size();) {
    const std::int32_t other = pairs[p].other;
    // A copy, which AVX-512 holds in registers.
    double row[kSliceWidth];
#pragma GCC unroll 128
    for (Index j = 0; j < kSliceWidth; ++j) row[j] = all[other * kSliceWidth + j];
    const double* ahead = all + pairs[std::min(p + 32, pairs.size() - 1)].other * kSliceWidth;
#pragma GCC unroll 16
    for (Index j = 0; j < kSliceWidth; j += 8) __builtin_prefetch(ahead + j);
    for (; p < pairs.size() && pairs[p].other == other; ++p) {
      squared[p] += squared_distance_inline(row, group + pairs[p].own * kSliceWidth, kSliceWidth);
    }
  }
}

}  // namespace

Shortlists::Shortlists(const Candidates& candidates, Index k, const Job& job)
    : sizes_(candidates.limits().size()),
      group_size_(std::clamp<Index>(kUsesOfRow * std::ssize(sizes_) / k, 512, 4096)),
      pairs_((sizes_.size() + group_size_ - 1) / group_size_) {
  const auto limits = candidates.limits();
  job.parallel_ranges(std::ssize(sizes_), group_size_, [&](Index first, Index count) {
    Index most = 1;
    for (Index row = first; row < first + count; ++row) {
      most += sizes_[row] = std::ssize(candidates.of(row));
    }
    Matrix<Pair> unsorted(1, most);
    Pair* end = unsorted.data();
    for (Index row = first; row < first + count; ++row) {
      for (const auto [screened, other] : candidates.of(row)) {
        const bool mutual = screened <= limits[other];
        *end = {other, static_cast<std::uint16_t>(row - first), mutual};
        end += static_cast<int>(!mutual) | static_cast<int>(row < other);
      }
    }
    const std::span kept(unsorted.data(), end);
    std::vector<Index> starts(sizes_.size());
    for (const Pair pair : kept) ++starts[pair.other];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Index{0});
    std::vector<Pair>& sorted = pairs_[first / group_size_];
    sorted.resize(kept.size());
    for (const Pair pair : kept) sorted[starts[pair.other]++] = pair;
  });
}

std::vector<Index> Shortlists::unscreened() const {
  std::vector<Index> rows;
  for (Index row = 0; row < std::ssize(sizes_); ++row) {
    if (sizes_[row] == 0) rows.push_back(row);
  }
  return rows;
}

std::vector<Matrix<double>> Shortlists::measure(const Points& points, const Job& job) const {
  Matrix<double> slice(points.rows(), kSliceWidth);
  std::vector<Matrix<double>> squared(pairs_.size());
  for (Index col = 0; col < points.features(); col += kSliceWidth) {
    const Index width = std::min(kSliceWidth, points.features() - col);
    job.parallel_ranges(points.rows(), 128, [&](Index first, Index count) {
      points.read(first, col, slice.view().block(first, 0, count, width));
      for (Index i = first; i < first + count; ++i) {
        std::ranges::fill(slice.row(i).subspan(width), 0);
      }
    });
    job.parallel_for(std::ssize(pairs_), [&](Index group) {
      if (col == 0) squared[group] = Matrix<double>(1, std::ssize(pairs_[group]), 0);
      add_squared_distances(pairs_[group], &slice(group * group_size_, 0), slice.data(),
                            squared[group].data());
      job.advance(ratio(width, points.features() * std::ssize(pairs_)));
    });
  }
  return squared;
}

void Shortlists::rank_group(Index group, std::span<const Matrix<double>> squared,
                            Neighbors& neighbors) const {
  const Index first = group * group_size_;
  const Index count = std::min(group_size_, std::ssize(sizes_) - first);
  // Each list has a spare place, which takes the writes of pairs that are not mutual.
  std::vector<Index> ends(count);
  Index total = 0;
  for (Index i = 0; i < count; ++i) {
    ends[i] = total;
    total += sizes_[first + i] + 1;
  }
  RankKeys ranking(std::ssize(sizes_));
  Matrix<std::uint64_t> keys(1, total);
  for (Index p = 0; p < std::ssize(pairs_[group]); ++p) {
    const Pair pair = pairs_[group][p];
    keys(0, ends[pair.own]++) = ranking.make(squared[group](0, p), pair.other);
  }
  for (Index earlier = 0; earlier <= group; ++earlier) {
    const std::vector<Pair>& pairs = pairs_[earlier];
    for (Index p = std::ranges::lower_bound(pairs, first, {}, &Pair::other) - pairs.begin();
         p < std::ssize(pairs) && pairs[p].other < first + count; ++p) {
      Index& end = ends[pairs[p].other - first];
      keys(0, end) = ranking.make(squared[earlier](0, p),
                                  static_cast<std::int32_t>(earlier * group_size_ + pairs[p].own));
      end += pairs[p].mutual ? 1 : 0;
    }
  }
  for (Index i = 0; i < count; ++i) {
    const Index size = sizes_[first + i];
    if (size == 0) continue;
    ranking.write_nearest(keys.row(0).subspan(ends[i] - size, size), neighbors.row(first + i));
  }
}

void Shortlists::rescore(const Points& points, Neighbors& neighbors, const Job& job) const {
  const std::vector<Matrix<double>> squared = measure(points, job);
  job.parallel_for(std::ssize(pairs_), [&](Index group) { rank_group(group, squared, neighbors); });
}

}  // namespace popgeom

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

// A slice of a row fills half of AVX-512's registers.
template <class T>
constexpr Index kRescoreWidth = 1024 / sizeof(T);

// From this many features on, fetching rows takes most of the search, and float32 halves it. A
// distance is then good to seven digits at worst, and usually nine, unless it is short beside the
// rows' lengths.
constexpr Index kFeaturesForFloat32 = 16384;
constexpr double kShortSquaredShare = 1e-2;
constexpr double kNearUnderflow = 1e-20;

using Pairs = std::vector<Shortlists::Pair>;

// Few rows still make enough groups for the threads.
Index group_size(Index rows, Index k) {
  return std::clamp<Index>(kUsesOfRow * rows / k, std::clamp<Index>(rows / 10, 24, 512), 4096);
}

template <class T>
POPGEOM_INLINE void add_slice(std::span<const Shortlists::Pair> pairs, const T* group, const T* all,
                              double* squared) {
  constexpr Index kWidth = kRescoreWidth<T>;
  for (std::size_t p = 0; p < pairs.size();) {
    const std::int32_t other = pairs[p].other;
    // A copy, which AVX-512 holds in registers.
    T row[kWidth];
#pragma GCC unroll 256
    for (Index j = 0; j < kWidth; ++j) row[j] = all[other * kWidth + j];
    const T* ahead = all + pairs[std::min(p + 32, pairs.size() - 1)].other * kWidth;
#pragma GCC unroll 16
    for (Index j = 0; j < kWidth; j += kWidth / 16) POPGEOM_PREFETCH(ahead + j);
    for (; p < pairs.size() && pairs[p].other == other; ++p) {
      squared[p] += squared_distance_inline(row, group + pairs[p].own * kWidth, kWidth);
    }
  }
}

POPGEOM_VECTORISED void add_squared_distances(const Pairs& pairs, const double* group,
                                              const double* all, double* squared) {
  add_slice(pairs, group, all, squared);
}

POPGEOM_VECTORISED void add_squared_distances(const Pairs& pairs, const float* group,
                                              const float* all, double* squared) {
  add_slice(pairs, group, all, squared);
}

// Rounds a row, less the middle, in the given unit, and returns its squared length in that unit.
POPGEOM_VECTORISED double narrow(std::span<const double> row, const double* middle, double unit,
                                 float* out) {
  const double* values = row.data();
  const Index size = std::ssize(row);
  const double factor = 1 / unit;
  double length = 0;
#pragma omp simd reduction(+ : length)
  for (Index j = 0; j < size; ++j) {
    const double value = (values[j] - middle[j]) * factor;
    out[j] = static_cast<float>(value);
    length += value * value;
  }
  return length;
}

// `read(first_row, first_col, out)` gives part of a slice.
template <class T, class Reader>
std::vector<Matrix<double>> measure_pairs(const std::vector<Pairs>& pairs, Index rows_a_group,
                                          const Points& points, const Reader& read,
                                          const Job& job) {
  Matrix<T> slice(points.rows(), kRescoreWidth<T>);
  std::vector<Matrix<double>> squared(pairs.size());
  for (Index col = 0; col < points.features(); col += slice.cols()) {
    const Index width = std::min(slice.cols(), points.features() - col);
    job.parallel_ranges(points.rows(), 64, [&](Index first, Index count) {
      read(first, col, slice.view().block(first, 0, count, width));
      for (Index i = first; i < first + count; ++i) {
        std::ranges::fill(slice.row(i).subspan(width), 0);
      }
    });
    job.parallel_for(std::ssize(pairs), [&](Index group) {
      if (col == 0) squared[group] = Matrix<double>(1, std::ssize(pairs[group]), 0);
      add_squared_distances(pairs[group], &slice(group * rows_a_group, 0), slice.data(),
                            squared[group].data());
      job.advance(ratio(width, points.features() * std::ssize(pairs)));
    });
  }
  return squared;
}

}  // namespace

Shortlists::Shortlists(const Candidates& candidates, Index k, const Job& job)
    : sizes_(candidates.limits().size()),
      group_size_(group_size(std::ssize(sizes_), k)),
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

Shortlists::Shortlists(Index rows, const Job& job)
    : sizes_(rows, rows - 1),
      group_size_(group_size(rows, rows)),
      pairs_((rows + group_size_ - 1) / group_size_) {
  job.parallel_ranges(rows, group_size_, [&](Index first, Index count) {
    std::vector<Pair>& pairs = pairs_[first / group_size_];
    pairs.reserve(count * (rows - first));
    for (Index other = first + 1; other < rows; ++other) {
      for (Index own = 0; own < std::min(count, other - first); ++own) {
        pairs.push_back({static_cast<std::int32_t>(other), static_cast<std::uint16_t>(own), true});
      }
    }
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
  const auto read = [&](Index first, Index col, MatrixView<double> out) {
    points.read(first, col, out);
  };
  if (points.features() < kFeaturesForFloat32 || points.longest() == 0)
    return measure_pairs<double>(pairs_, group_size_, points, read, job);

  std::vector<double> middle(points.features());
  points.read_middle(0, middle);
  // A power of two, which leaves float32 room for the squares of rows 1e20 times shorter.
  const double unit = std::ldexp(1.0, std::ilogb(points.longest()) - 40);
  std::vector<double> lengths(points.rows());
  const auto read_narrow = [&](Index first, Index col, MatrixView<float> out) {
    Matrix<double> wide(out.rows, out.cols);
    read(first, col, wide);
    for (Index i = 0; i < out.rows; ++i)
      lengths[first + i] += narrow(wide.row(i), &middle[col], unit, &out(i, 0));
  };
  auto squared = measure_pairs<float>(pairs_, group_size_, points, read_narrow, job);

  std::vector<Pairs> short_pairs(pairs_.size());
  std::vector<double*> places;
  std::vector<char> wanted(points.rows());
  for (Index group = 0; group < std::ssize(pairs_); ++group) {
    for (Index p = 0; p < std::ssize(pairs_[group]); ++p) {
      const Pair pair = pairs_[group][p];
      double& value = squared[group](0, p);
      if (value <= kNearUnderflow + kShortSquaredShare * (lengths[group * group_size_ + pair.own] +
                                                          lengths[pair.other])) {
        short_pairs[group].push_back(pair);
        places.push_back(&value);
        wanted[group * group_size_ + pair.own] = wanted[pair.other] = 1;
      }
      value *= unit * unit;
    }
  }
  if (places.empty()) return squared;
  const auto read_wanted = [&](Index first, Index col, MatrixView<double> out) {
    for (Index i = 0; i < out.rows; ++i) {
      if (wanted[first + i] != 0) read(first + i, col, out.row_range(i, 1));
    }
  };
  auto place = places.begin();
  for (const auto& exact :
       measure_pairs<double>(short_pairs, group_size_, points, read_wanted, job.part(0))) {
    for (const double value : exact.row(0)) **place++ = value;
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

// Brute force, for the rows that screening gives up: mostly those with very many near ties.
#include "compare/ranking.hpp"
#include "compare/search.hpp"
#include "compare/squared_distance.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kQueries = 128;
constexpr Index kOthers = 128;
constexpr Index kExactWidth = 512;

POPGEOM_VECTORISED void add_squared_distances(MatrixView<const double> queries,
                                              MatrixView<const double> others,
                                              MatrixView<double> out) {
  constexpr Index kInCache = 4;
  for (Index first = 0; first < queries.rows; first += kInCache) {
    for (Index j = 0; j < others.rows; ++j) {
      for (Index i = first; i < std::min(first + kInCache, queries.rows); ++i) {
        out(i, j) += squared_distance_inline(&queries(i, 0), &others(j, 0), queries.cols);
      }
    }
  }
}

// The k smallest keys offered, and at most as many more.
class Shortlist {
 public:
  void offer(std::uint64_t key, Index k) {
    if (key > limit_) return;
    keys_.push_back(key);
    if (std::ssize(keys_) < 2 * k) return;
    std::ranges::nth_element(keys_, keys_.begin() + k - 1);
    keys_.resize(k);
    limit_ = keys_.back();
  }
  std::span<std::uint64_t> keys() { return keys_; }

 private:
  std::vector<std::uint64_t> keys_;
  std::uint64_t limit_ = UINT64_MAX;
};

void search_group(const Points& points, std::span<const Index> queries, Neighbors& neighbors,
                  const Job& job) {
  const Index count = std::ssize(queries);
  const Index width = std::min(kExactWidth, points.features());
  Matrix<double> query_buffer(count, width);
  Matrix<double> other_buffer(kOthers, width);
  RankKeys keys(points.rows());
  std::vector<Shortlist> lists(count);
  for (Index first = 0; first < points.rows(); first += kOthers) {
    Matrix<double> squared(count, std::min(kOthers, points.rows() - first), 0);
    for (Index col = 0; col < points.features(); col += width) {
      const auto own = query_buffer.view().col_range(0, std::min(width, points.features() - col));
      const auto others = other_buffer.view().block(0, 0, squared.cols(), own.cols);
      if (first == 0 || width < points.features()) points.read(queries, col, own);
      points.read(first, col, others);
      add_squared_distances(own, others, squared);
      job.advance(ratio(others.rows * own.cols, points.rows() * points.features()));
    }
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < squared.cols(); ++j) {
        const auto other = static_cast<std::int32_t>(first + j);
        if (other != queries[i]) lists[i].offer(keys.make(squared(i, j), other), neighbors.cols());
      }
    }
  }
  for (Index i = 0; i < count; ++i) keys.write_nearest(lists[i].keys(), neighbors.row(queries[i]));
}

}  // namespace

void search_exactly(const Points& points, std::span<const Index> queries, Neighbors& neighbors,
                    const Job& job) {
  job.parallel_ranges(std::ssize(queries), kQueries, [&](Index first, Index count) {
    search_group(points, queries.subspan(first, count), neighbors,
                 job.part(ratio(count, std::ssize(queries))));
  });
}

}  // namespace popgeom

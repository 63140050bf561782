// The loop over tiles of the product. Tiles go outwards from the diagonal: rows often come sorted
// by class or time, and meeting the nearest first tightens the limits soonest.
#include <mutex>

#include "compare/candidates.hpp"
#include "core/random.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kTileSize = kTileSide * kTileSide;
// Features held at a time, when all of them in int16 would outgrow the products.
constexpr Index kSliceWidth = 16 * kChunkWidth;

constexpr Index kPilots = 2 * kTileSide;

// The rows on one side of a tile.
struct Block {
  Index index;
  Index first;
  Index size;
};

class Screen {
 public:
  Screen(const Points& points, Index k, const TileKernel& kernel)
      : points_(points),
        k_(k),
        kernel_(kernel),
        pilots_(pilot_rows(points)),
        blocks_((points.rows() + kTileSide - 1) / kTileSide),
        width_(points.features() > std::max(kSliceWidth, 2 * points.rows()) ? kSliceWidth
                                                                            : points.features()),
        quantised_(points, width_, pilots_),
        candidates_(points, k),
        locks_(blocks_) {}

  Candidates run(const Job& job) && {
    const Index tiles = blocks_ * (blocks_ + 1) / 2;
    const Index features = points_.features();
    Matrix<float> carried(width_ < features ? tiles : 0, kTileSize, 0);
    for (Index col = 0; col < features; col += width_) {
      quantised_.load(col, job);
      if (!pilots_.empty()) guess_limits(job);
      const Job slice = job.part(ratio(std::min(width_, features - col), features));
      // A few tiles a task, which share one set of buffers.
      const Index grain = std::clamp<Index>(tiles / (Index{32} * job.threads()), 1, 64);
      job.parallel_ranges(tiles, grain, [&](Index first, Index count) {
        Matrix<float> own(width_ < features ? 0 : 1, kTileSize);
        Matrix<std::int32_t> places(1, kTileSize + kPanelRows);
        for (Index tile = first; tile < first + count; ++tile) {
          float* products = width_ < features ? carried.row(tile).data() : own.data();
          const Block left = block(tile % blocks_);
          const Block right = block((tile % blocks_ + tile / blocks_) % blocks_);
          multiply(left, right, col > 0, products, job);
          if (col + width_ >= features) offer(left, right, products, places.data());
          slice.advance(ratio(1, tiles));
        }
      });
    }
    job.parallel_ranges(points_.rows(), kTileSide, [&](Index first, Index count) {
      for (Index row = first; row < first + count; ++row) candidates_.finish(row, quantised_);
    });
    return std::move(candidates_);
  }

 private:
  Block block(Index index) const {
    return {index, index * kTileSide, std::min(kTileSide, points_.rows() - index * kTileSide)};
  }

  void multiply(Block left, Block right, bool add, float* products, const Job& job) const {
    quantised_.integers().multiply(kernel_, {left.first, left.size}, {right.first, right.size}, add,
                                   products, job);
  }

  // Without a guess, a row takes in many times k candidates before its limit has come down. The
  // rank is one that the k nearest, and the row itself, fill among the pilots about once in
  // 100,000.
  void guess_limits(const Job& job) {
    const double expected = ratio((k_ + 1) * kPilots, points_.rows());
    const auto rank = static_cast<Index>(expected + 4.3 * std::sqrt(expected) + 5);
    if (rank >= kPilots) return;
    job.parallel_for(blocks_, [&](Index index) {
      const Block rows = block(index);
      Matrix<float> products(kPilots, kTileSide);
      for (Index first = 0; first < kPilots; first += kTileSide) {
        multiply(rows, {blocks_, quantised_.first_pilot() + first, kTileSide}, false,
                 &products(first, 0), job);
      }
      const float* pilot_norms = quantised_.norms(quantised_.first_pilot());
      for (Index i = 0; i < rows.size; ++i) {
        const float norm = *quantised_.norms(rows.first + i);
        float distances[kPilots];
        for (Index first = 0; first < kPilots; first += kTileSide) {
          for (Index j = 0; j < kTileSide; ++j) {
            distances[first + j] =
                std::abs(screened_distance(norm, pilot_norms[first + j], products(first + i, j)));
          }
        }
        candidates_.guess(rows.first + i, distances, rank, quantised_);
      }
    });
  }

  // Another thread may lower the limits meanwhile, so offering tests them again.
  void copy_limits(Block rows, float* out) {
    const std::scoped_lock lock(locks_[rows.index]);
    std::copy_n(&candidates_.limits()[rows.first], rows.size, out);
  }

  void offer(Block left, Block right, const float* products, std::int32_t* places) {
    float left_limits[kTileSide];
    float right_limits[kTileSide] = {};
    copy_limits(left, left_limits);
    copy_limits(right, right_limits);
    const float* left_norms = quantised_.norms(left.first);
    const float* right_norms = quantised_.norms(right.first);
    std::int32_t* end = places;
    for (Index i = 0; i < left.size; ++i) {
      end = kernel_.select(products + i * kTileSide, {left_norms + i, left_limits + i},
                           {right_norms, right_limits},
                           static_cast<int>(left.index == right.index ? i : right.size),
                           static_cast<int>(i * kTileSide), end);
    }
    const std::scoped_lock first_lock(locks_[std::min(left.index, right.index)]);
    std::unique_lock second_lock(locks_[std::max(left.index, right.index)], std::defer_lock);
    if (left.index != right.index) second_lock.lock();
    const Candidates::Inbox to_left = candidates_.inbox(left.first, left.size);
    const Candidates::Inbox to_right = candidates_.inbox(right.first, right.size);
    for (const std::uint32_t place : std::span(places, end)) {
      const Index i = place / std::uint32_t{kTileSide};
      const Index j = place - i * kTileSide;
      // Rounding can make it negative, and its size is then no further from the truth.
      const float squared =
          std::abs(screened_distance(left_norms[i], right_norms[j], products[place]));
      if (to_left.offer(i, {squared, static_cast<std::int32_t>(right.first + j)})) [[unlikely]] {
        candidates_.make_room(left.first + i, quantised_);
      }
      if (to_right.offer(j, {squared, static_cast<std::int32_t>(left.first + i)})) [[unlikely]] {
        candidates_.make_room(right.first + j, quantised_);
      }
    }
  }

  const Points& points_;
  Index k_;
  TileKernel kernel_;
  std::vector<Index> pilots_;
  Index blocks_;
  Index width_;
  Quantised quantised_;
  Candidates candidates_;
  std::vector<std::mutex> locks_;
};

}  // namespace

std::vector<Index> pilot_rows(const Points& points) {
  static_assert(2 * kPilots <= kSliceWidth, "a guess needs all features at once");
  if (points.rows() < 3 * kPilots || points.features() > 2 * kPilots) return {};
  return Random(0, "pilot rows").sample(points.rows(), kPilots);
}

Candidates screen(const Points& points, Index k, const TileKernel& kernel, const Job& job) {
  return Screen(points, k, kernel).run(job);
}

}  // namespace popgeom

// These are the products of rows that were moved by about a ten-thousandth of their length, summed
// in float32 within a block and in float64 between blocks.
#include "data/rounded_products.hpp"

#include <cmath>

#include "core/random.hpp"
#include "core/system.hpp"
#include "linalg/blas.hpp"
#include "linalg/cholesky.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// With fewer rows, rounding them takes as long as it saves. With fewer features a row, the test of
// the rounding costs too much, and often fails.
constexpr Index kFewestRowsToRound = 512;
constexpr Index kFeaturesARowToRound = 8;
constexpr double kTimesRounding = 100;
// Two rows are near copies if their own difference reaches under this many times the least.
constexpr double kNearCopy = 3;
// Of a product of unit rows in float32. Such errors of all pairs add up as a random matrix does.
constexpr double kSummingError = 0x1p-22;

}  // namespace

bool worth_rounding(Index rows, Index features) {
  // It holds 32 bytes for each pair of rows at most, and leaves as much again free.
  return rows >= kFewestRowsToRound && features >= kFeaturesARowToRound * rows &&
         tile_kernels().front().beats_blas && 64.0 * ratio(rows * rows, 1) <= memory_limit();
}

RoundedProducts::RoundedProducts(Index rows, Index block_width, std::vector<Index> exact,
                                 const TileKernel& kernel)
    : kernel_(kernel),
      integers_(round_up(rows, kPatchCols), block_width),
      sums_(rows, rows),
      rounded_(rows),
      lengths_(rows),
      exact_(std::move(exact)),
      with_exact_(rows, std::ssize(exact_), 0.0) {}

void RoundedProducts::start_block(Matrix<double> exact_values) {
  exact_values_ = std::move(exact_values);
  integers_.set_width(exact_values_.cols());
}

void RoundedProducts::set_panel(Index first_row, MatrixView<const double> values) {
  integers_.set_panel(first_row, 0, values, &rounded_[first_row]);
  for (Index i = 0; i < values.rows; ++i) lengths_[first_row + i] += squared_norm(values.row(i));
  if (exact_.empty()) return;
  gemm(values, transposed(exact_values_), with_exact_.view().row_range(first_row, values.rows), 1,
       1);
}

void RoundedProducts::add_block(const Job& job) {
  const Index rows = sums_.rows();
  for (Index row = round_up(rows, kPanelRows); row < round_up(rows, kPatchCols);
       row += kPanelRows) {
    integers_.set_panel(row, 0, {nullptr, 0, integers_.width(), 0}, nullptr);
  }
  std::vector<std::pair<TileRows, TileRows>> tiles;
  const auto from = [&](Index first) { return TileRows{first, std::min(kTileSide, rows - first)}; };
  // The small tiles of the diagonal come last, where they even out the threads' work.
  for (Index i = 0; i < rows; i += kTileSide) {
    for (Index j = 0; j < i; j += kTileSide) tiles.emplace_back(from(i), from(j));
  }
  for (Index i = 0; i < rows; i += kTileSide) tiles.emplace_back(from(i), from(i));
  job.parallel_for(std::ssize(tiles), [&](Index tile) {
    const auto [left, right] = tiles[tile];
    Matrix<float> products(kTileSide, kTileSide);
    integers_.multiply(kernel_, left, right, false, products.data(), job);
    for (Index i = 0; i < left.size; ++i) {
      double* sums = &sums_(left.first + i, right.first);
      const Index count = left.first == right.first ? i : right.size;
      if (blocks_ == 0) std::fill_n(sums, count, 0.0);
      for (Index j = 0; j < count; ++j) sums[j] += products(i, j);
    }
  });
  for (Index i = 0; i < rows; ++i) {
    for (Index k = 0; k < std::ssize(exact_); ++k) {
      sums_(std::max(i, exact_[k]), std::min(i, exact_[k])) = with_exact_(i, k);
    }
    sums_(i, i) = lengths_[i];
  }
  ++blocks_;
}

// With rows at unit length, rounding adds a random matrix, whose largest singular value is about
// its longest row plus its longest column. At worst one chunk holds all of every row's error.
double RoundedProducts::least_squared_reach() const {
  const Index rows = sums_.rows();
  double error = 0;
  for (Index i = 0; i < rows; ++i) {
    if (!(rounded_[i].length > 0)) return kInfinity;
    error = std::max(error, (rounded_[i].error + rounded_[i].lost) / lengths_[i]);
  }
  const double moved = std::sqrt(error) * (1 + std::sqrt(ratio(rows, kChunkWidth)));
  const double summing = 2 * kSummingError * std::sqrt(ratio(rows, 1));
  return square(kTimesRounding * moved) + kTimesRounding * summing;
}

std::vector<Index> RoundedProducts::originals() const {
  const double cosine = std::max(0.0, 1 - kNearCopy * least_squared_reach());
  std::vector<Index> found(sums_.rows());
  for (Index i = 0; i < sums_.rows(); ++i) {
    const double least = square(cosine) * lengths_[i];
    while (found[i] < i && square(sums_(i, found[i])) < least * lengths_[found[i]]) ++found[i];
  }
  return found;
}

std::vector<Index> RoundedProducts::rows_with_near_copies() const {
  const std::vector<Index> original = originals();
  std::vector<char> copied(original.size());
  for (Index i = 0; i < std::ssize(original); ++i) {
    if (original[i] != i) copied[i] = copied[original[i]] = 1;
  }
  std::vector<Index> rows = all_indices(std::ssize(original));
  std::erase_if(rows, [&](Index i) { return copied[i] == 0; });
  return rows;
}

bool RoundedProducts::resolves_every_direction(const Job& job) const {
  const double floor = least_squared_reach();
  if (!(floor < 1)) return false;
  const Index rows = sums_.rows();
  const std::vector<Index> original = originals();
  const auto is_exact = [&](Index row) { return std::ranges::binary_search(exact_, row); };
  std::vector<double> to_unit(rows);
  for (Index i = 0; i < rows; ++i) {
    const bool left_out = original[i] != i && is_exact(i) && is_exact(original[i]);
    to_unit[i] = left_out ? 0 : 1 / std::sqrt(lengths_[i]);
  }
  Matrix<float> cosines(rows, rows);
  job.parallel_ranges(rows, 64, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      for (Index j = 0; j < i; ++j) {
        cosines(i, j) = static_cast<float>(sums_(i, j) * to_unit[i] * to_unit[j]);
      }
      cosines(i, i) = static_cast<float>(1 - floor);
    }
  });
  return cholesky(job, cosines);
}

}  // namespace popgeom

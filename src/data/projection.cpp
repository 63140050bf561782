// Sparse random projection, a few rows at a time so that each addition fills a vector register.
#include "popgeom/projection.hpp"

#include <array>
#include <cmath>

#include "core/check.hpp"
#include "core/memory.hpp"
#include "core/random.hpp"
#include "core/vectorise.hpp"

namespace popgeom {
namespace {

constexpr Index kOutputsPerFeature = 8;
constexpr Index kTileRows = 8;
constexpr Index kTileFeatures = 4104;  // Not a power of two, which would alias the tile's rows.

// Twice the output's index, plus 1 for a minus sign.
using Target = std::uint32_t;

void draw_targets(Random random, Index dimensions, MatrixView<Target> targets) {
  for (Index block = 0; block < targets.rows; ++block) {
    const auto first = static_cast<Target>(2 * (block * dimensions / targets.rows));
    const std::uint64_t size = 2 * ((block + 1) * dimensions / targets.rows) - first;
    for (Index feature = 0; feature < targets.cols; feature += 2) {
      const std::uint64_t bits = random.bits();
      targets(block, feature) = first + static_cast<Target>((bits >> 32) * size >> 32);
      targets(block, feature + 1) = first + static_cast<Target>((bits & 0xffffffff) * size >> 32);
    }
  }
}

// `sums` is dimensions by kTileRows. One block of it at a time stays in the first-level cache.
POPGEOM_VECTORISED void scatter(MatrixView<const double> tile, MatrixView<const Target> targets,
                                double* sums) {
  Matrix<double> by_feature(tile.cols, kTileRows);
  for (Index feature = 0; feature < tile.cols; ++feature) {
    for (Index i = 0; i < kTileRows; ++i) by_feature(feature, i) = tile(i, feature);
  }
  constexpr std::array kSigns{1.0, -1.0};
  for (Index block = 0; block < targets.rows; ++block) {
    const double* values = by_feature.data();
    for (const Target target : targets.row(block).first(tile.cols)) {
      double* sum = sums + Index{target / 2} * kTileRows;
      const double sign = kSigns[target % 2];
#pragma omp simd
      for (Index i = 0; i < kTileRows; ++i) sum[i] += sign * values[i];
      values += kTileRows;
    }
  }
}

}  // namespace

Matrix<double> project(const Population& population, Index dimensions, std::uint64_t seed,
                       const Job& job) {
  require(dimensions > 0 && dimensions <= 1'000'000'000,
          "a projection needs from 1 to 1000000000 dimensions, not ", dimensions);
  const Index rows = population.rows();
  const Index features = population.features();
  require_memory(16.0 * static_cast<double>(rows + kTileRows) * static_cast<double>(dimensions),
                 sentence("a projection of ", rows, " samples to ", dimensions, " dimensions"),
                 "use fewer dimensions");
  const std::vector<Index> all_rows = all_indices(rows);
  Matrix<double> sums((rows + kTileRows - 1) / kTileRows, dimensions * kTileRows, 0);
  Matrix<double> chunk(sums.rows() * kTileRows, std::min(features, kTileFeatures), 0);
  Matrix<Target> targets(std::min(kOutputsPerFeature, dimensions), kTileFeatures);
  for (Index first_col = 0; first_col < features; first_col += kTileFeatures) {
    const Index width = std::min(kTileFeatures, features - first_col);
    draw_targets(Random(seed, "feature projection", first_col), dimensions, targets);
    job.parallel_ranges(rows, kTileRows, [&](Index first, Index count) {
      const auto tile = chunk.view().block(first, 0, kTileRows, width);
      population.read(std::span(all_rows).subspan(first, count), first_col,
                      tile.row_range(0, count));
      scatter(tile, targets, sums.row(first / kTileRows).data());
    });
    job.advance(static_cast<double>(width) / static_cast<double>(features));
  }
  const double weight = 1 / std::sqrt(static_cast<double>(targets.rows()));
  Matrix<double> result(rows, dimensions);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < dimensions; ++j) {
      result(i, j) = weight * sums(i / kTileRows, j * kTileRows + i % kTileRows);
    }
  }
  return result;
}

}  // namespace popgeom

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
constexpr Index kChunkWidth = 4104;  // Not a power of two, which would alias the tile's rows.

struct Target {
  Index output;
  double weight;
};

void draw_targets(Random random, Index dimensions, MatrixView<Target> targets) {
  const double weight = 1 / std::sqrt(static_cast<double>(targets.cols));
  for (Index block = 0; block < targets.cols; ++block) {
    const Index first = block * dimensions / targets.cols;
    const Index size = (block + 1) * dimensions / targets.cols - first;
    for (Index feature = 0; feature < targets.rows; ++feature) {
      const Index draw = random.below(2 * size);
      targets(feature, block) = {first + draw / 2, static_cast<double>(draw % 2 * 2 - 1) * weight};
    }
  }
}

// `sums` is dimensions by kTileRows.
POPGEOM_VECTORISED void scatter(MatrixView<const double> tile, MatrixView<const Target> targets,
                                double* sums) {
  for (Index feature = 0; feature < tile.cols; ++feature) {
    std::array<double, kTileRows> values{};
    for (Index i = 0; i < kTileRows; ++i) values[i] = tile(i, feature);
    for (const Target target : targets.row(feature)) {
      double* sum = sums + target.output * kTileRows;
      for (Index i = 0; i < kTileRows; ++i) sum[i] += target.weight * values[i];
    }
  }
}

}  // namespace

Matrix<double> project(const Population& population, Index dimensions, std::uint64_t seed,
                       const Job& job) {
  require(dimensions > 0, "a projection needs at least 1 dimension, not ", dimensions);
  const Index rows = population.rows();
  const Index features = population.features();
  require_memory(16.0 * static_cast<double>(rows + kTileRows) * static_cast<double>(dimensions),
                 sentence("a projection of ", rows, " samples to ", dimensions, " dimensions"),
                 "use fewer dimensions");
  const std::vector<Index> all_rows = all_indices(rows);
  Matrix<double> sums((rows + kTileRows - 1) / kTileRows, dimensions * kTileRows, 0);
  Matrix<double> chunk(sums.rows() * kTileRows, std::min(features, kChunkWidth), 0);
  Matrix<Target> targets(kChunkWidth, std::min(kOutputsPerFeature, dimensions));
  for (Index first_col = 0; first_col < features; first_col += kChunkWidth) {
    const Index width = std::min(kChunkWidth, features - first_col);
    draw_targets(Random(seed, "feature projection", first_col), dimensions, targets);
    job.parallel_ranges(rows, kTileRows, [&](Index first, Index count) {
      const auto tile = chunk.view().block(first, 0, kTileRows, width);
      population.read(std::span(all_rows).subspan(first, count), first_col,
                      tile.row_range(0, count));
      scatter(tile, targets, sums.row(first / kTileRows).data());
    });
    job.advance(static_cast<double>(width) / static_cast<double>(features));
  }
  Matrix<double> result(rows, dimensions);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < dimensions; ++j) {
      result(i, j) = sums(i / kTileRows, j * kTileRows + i % kTileRows);
    }
  }
  return result;
}

}  // namespace popgeom

// One pass over the features: widen a block, take off the reference point, multiply.
#include "popgeom/inner_products.hpp"

#include <array>
#include <utility>

#include "core/check.hpp"
#include "core/memory.hpp"
#include "data/rounded_products.hpp"
#include "data/rounding.hpp"
#include "linalg/products.hpp"
#include "linalg/vectors.hpp"
#include "popgeom/population.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kBlockWidth = 9 * kChunkWidth;
constexpr Index kFeaturesARowInTrial = 3;
constexpr Index kMostBlocksToOneTried = 16;
// Each exact row costs as much as eight others.
constexpr Index kRowsToOneExact = 16;

// Adds the features to all of `products` but the Gram matrix, one block at a time.
class CentredBlocks {
 public:
  CentredBlocks(const Population& features, InnerProducts& products)
      : features_(features),
        products_(products),
        probes_(4, std::min(features.features(), kBlockWidth)) {}

  // Returns the block's width.
  Index start(Index first_col) {
    first_col_ = first_col;
    width_ = std::min(kBlockWidth, features_.features() - first_col);
    const auto probes = probes_.view().col_range(0, width_);
    features_.read(std::array<Index, 3>{0, features_.rows() / 2, features_.rows() - 1}, first_col,
                   probes.row_range(0, 3));
    // Unlike the mean, a median of three rows needs no pass of its own, is not dragged off by one
    // outlier, and leaves a constant feature exactly zero.
    take_median(probes.row(0), probes.row(1), probes.row(2), probes.row(3));
    for (Index j = 0; j < width_; ++j) {
      if (probes(0, j) != probes(1, j) || probes(0, j) != probes(2, j)) probes(0, j) = kUndefined;
    }
    products_.offset_squared_norm += squared_norm(probes.row(3));
    return width_;
  }

  // The rows from `first` on, less the reference point. Threads may read different rows at once.
  void read(Index first, MatrixView<double> out) const {
    const auto constants = probes_.row(0).first(width_);
    const auto reference = probes_.row(3).first(width_);
    for (Index i = first; i < first + out.rows; ++i) {
      features_.read({&i, 1}, first_col_, out.row_range(i - first, 1));
      const auto [total, peak] =
          centre_and_measure(out.row(i - first), reference, constants, features_.epsilon());
      products_.rounding[i] += total;
      products_.rounding_peak[i] = std::max(products_.rounding_peak[i], peak);
      products_.offset[i] += dot(out.row(i - first), reference);
    }
  }

  // The same for rows that are read again, and so add nothing to the products.
  Matrix<double> values_of(std::span<const Index> rows) const {
    Matrix<double> values(std::ssize(rows), width_);
    features_.read(rows, first_col_, values);
    for (Index i = 0; i < values.rows(); ++i) add_scaled(values.row(i), -1, probes_.row(3));
    return values;
  }

 private:
  const Population& features_;
  InnerProducts& products_;
  Matrix<double> probes_;  // The constant features' values come first, and the reference last.
  Index first_col_ = 0;
  Index width_ = 0;
};

void add_exactly(const Population& features, InnerProducts& products, const Job& job) {
  const Index cols = features.features();
  CentredBlocks blocks(features, products);
  // The padding keeps a column's entries out of one cache set.
  Matrix<double> buffer(features.rows(), std::min(cols, kBlockWidth + 8));
  for (Index first_col = 0; first_col < cols; first_col += kBlockWidth) {
    const auto block = buffer.view().col_range(0, blocks.start(first_col));
    job.parallel_ranges(block.rows, 16, [&](Index first, Index count) {
      blocks.read(first, block.row_range(first, count));
    });
    lower_gram(job, block, products.gram, 1, products.features == 0 ? 0 : 1);
    products.features += block.cols;
    job.advance(ratio(block.cols, cols));
  }
}

// False, with nothing added, if rounding would matter. A trial on some of the blocks, from all
// over the layer, shows that early, or which rows must be `exact`. `done` is the share of the job
// that has been reported.
bool add_rounded(const Population& features, const std::vector<Index>& exact,
                 InnerProducts& products, double& done, const Job& job) {
  const Index rows = features.rows();
  const Index cols = features.features();
  InnerProducts added{{},
                      products.offset,
                      products.offset_squared_norm,
                      products.rounding,
                      products.rounding_peak,
                      products.features + cols};
  CentredBlocks blocks(features, added);
  RoundedProducts rounded(rows, kBlockWidth, exact, tile_kernels().front());
  const double left = 1 - done;
  const Index period = std::min(cols / (kFeaturesARowInTrial * rows), kMostBlocksToOneTried);
  for (const bool trial : {true, false}) {
    for (Index block = 0; block * kBlockWidth < cols; ++block) {
      if ((block % period == 0) != trial) continue;
      const Index width = blocks.start(block * kBlockWidth);
      rounded.start_block(blocks.values_of(exact));
      job.parallel_ranges(rows, kPanelRows, [&](Index first, Index count) {
        Matrix<double> panel(count, width);
        blocks.read(first, panel);
        rounded.set_panel(first, panel);
      });
      rounded.add_block(job);
      done += left * ratio(width, cols);
      job.advance(left * ratio(width, cols));
    }
    if (const auto copied =
            trial && exact.empty() ? rounded.rows_with_near_copies() : std::vector<Index>();
        !copied.empty()) {
      return kRowsToOneExact * std::ssize(copied) <= rows &&
             add_rounded(features, copied, products, done, job);
    }
    if (!rounded.resolves_every_direction(job)) return false;
  }
  added.gram = std::move(products.gram);
  for (Index i = 0; i < rows; ++i) {
    const auto row = added.gram.row(i).first(i + 1);
    if (products.features == 0) std::ranges::fill(row, 0.0);
    add_scaled(row, 1, rounded.sums().row(i));
  }
  products = std::move(added);
  return true;
}

}  // namespace

InnerProductsBuilder::InnerProductsBuilder(Index rows) {
  require(rows > 0, "the data have no rows: the input is empty");
  require_memory(8.0 * static_cast<double>(rows) * static_cast<double>(rows + kBlockWidth),
                 sentence("the inner products of ", rows, " samples"),
                 "use fewer samples of each class (samples_per_class)");
  products_.gram = Matrix<double>(rows, rows);
  products_.offset.resize(rows);
  products_.rounding.resize(rows);
  products_.rounding_peak.resize(rows);
}

void InnerProductsBuilder::add(const Population& features, const Job& job) {
  const Index rows = std::ssize(products_.offset);
  require(features.rows() == rows, "a block of features has ", features.rows(), " rows, where ",
          rows, " were expected");
  double done = 0;
  if (worth_rounding(rows, features.features()) && add_rounded(features, {}, products_, done, job))
    return;
  add_exactly(features, products_, job.part(1 - done));
}

InnerProducts InnerProductsBuilder::finish(const Job& job) {
  require(products_.features > 0, "the data have no features: the input is empty");
  mirror_lower(job, products_.gram);
  return std::exchange(products_, {});
}

}  // namespace popgeom

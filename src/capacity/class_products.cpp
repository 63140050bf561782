// Each product is taken after centring, so a shared offset costs no precision.
#include "capacity/class_products.hpp"

#include <cmath>
#include <optional>

#include "core/check.hpp"
#include "core/memory.hpp"
#include "core/vectorise.hpp"
#include "data/rounding.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/products.hpp"
#include "linalg/thin_products.hpp"
#include "linalg/vectors.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kBlockValues = 48'000;  // A block of a class stays in the second-level cache.
constexpr Index kMostRowsHeld = 128;
constexpr double kProductRounding = 1e-15;

Index block_width(Index rows) { return std::max<Index>(264, kBlockValues / rows / 8 * 8); }

// The mean of the rows less `start`.
POPGEOM_VECTORISED void mean_from(MatrixView<const double> rows, const double* start,
                                  std::span<double> mean) {
  std::ranges::fill(mean, 0.0);
  const double weight = ratio(1, rows.rows);
  for (Index i = 0; i < rows.rows; ++i) {
    const double* row = &rows(i, 0);
#pragma omp simd
    for (Index j = 0; j < rows.cols; ++j) mean[j] += weight * (row[j] - start[j]);
  }
}

std::vector<double> subtract_mean_row(MatrixView<double> rows) {
  std::vector<double> mean(rows.cols);
  for (Index i = 0; i < rows.rows; ++i) add_scaled(mean, ratio(1, rows.rows), rows.row(i));
  for (Index i = 0; i < rows.rows; ++i) add_scaled(rows.row(i), -1, mean);
  return mean;
}

Classes by_first_row(const Classes& classes) {
  std::vector<Index> labels(classes.rows());
  for (Index i = 0; i < classes.rows(); ++i) labels[i] = classes.members(classes.of(i)).front();
  return Classes(labels);
}

// The points as a triangle, if every axis is well above `floor`. Without its last point a centred
// Gram matrix has no larger eigenvalues, so two factorisations tell that at a tenth of their cost.
std::optional<Matrix<double>> independent_points(MatrixView<const double> gram, double floor,
                                                 const Job& job) {
  const Index axes = gram.rows - 1;
  Matrix<double> points(gram.col_range(0, axes));
  Matrix<double> lowered(gram.block(0, 0, axes, axes));
  for (Index i = 0; i < axes; ++i) lowered(i, i) -= floor;
  if (!cholesky(job, lowered) || !cholesky(job, points.view().row_range(0, axes))) return {};
  std::ranges::fill(points.row(axes), 0.0);
  for (Index i = 0; i < axes; ++i) {
    std::ranges::fill(points.row(i).subspan(i + 1), 0.0);
    add_scaled(points.row(axes), -1, points.row(i));
  }
  return points;
}

}  // namespace

ClassProducts::ClassProducts(const Population& population, const Classes& classes, const Job& job)
    : population_(population), classes_(by_first_row(classes)), centre_with_mean_(classes.count()) {
  classes.require_rows(population.rows());
  const auto count = static_cast<double>(classes.count());
  const auto width =
      static_cast<double>(population.has_features() ? population.features() : population.rows());
  require_memory(8 * count * (width + 6 * count),
                 sentence("the centres of ", classes.count(), " classes"),
                 "use fewer classes, and check that the labels are not one for each sample");
  if (population.has_features()) {
    centres_from_features(job);
  } else {
    centres_from_products(job);
  }
  for (Index c = 0; c < classes.count(); ++c)
    numbers_.push_back(classes_.of(classes.members(c)[0]));
  const Matrix<double> renumbered = centre_gram_;
  for (Index a = 0; a < classes.count(); ++a) {
    for (Index b = 0; b < classes.count(); ++b) {
      centre_gram_(a, b) = renumbered(numbers_[a], numbers_[b]);
    }
  }
}

template <class See>
void ClassProducts::read_blocks(Index class_index, const Job& job, const See& see) const {
  const auto members = classes_.members(class_index);
  const Index size = std::ssize(members);
  const Index features = population_.features();
  Matrix<double> buffer(size, std::min(features, block_width(size)));
  for (Index j = 0; j < features; j += buffer.cols()) {
    const auto block = buffer.view().col_range(0, std::min(buffer.cols(), features - j));
    population_.read(members, j, block);
    see(j, block);
    job.checkpoint();
  }
}

// Centres the block.
void ClassProducts::add_block(MatrixView<double> block, std::span<const double> centre,
                              Within& within) const {
  for (Index i = 0; i < block.rows; ++i) {
    const auto [total, peak] =
        centre_and_measure(block.row(i), centre, centre, population_.epsilon());
    within.rounding.total += total * ratio(1, block.rows);
    within.rounding.peak = std::max(within.rounding.peak, peak);
  }
  if (block.rows <= population_.features()) add_row_products(block, within.matrix);
}

void ClassProducts::centres_from_features(const Job& job) {
  const Index features = population_.features();
  centres_ = Matrix<double>(classes_.count(), features);
  held_.resize(classes_.count());
  // Sums go by way of one row, which leaves a constant feature exactly zero.
  std::vector<double> start(features);
  population_.read(classes_.members(0).first(1), 0, {start.data(), 1, features, features});
  job.parallel_for(classes_.count(), [&](Index c) {
    const Index size = classes_.size(c);
    const bool holding = size <= kMostRowsHeld && 2 * size <= features;
    if (holding) held_[c].matrix = Matrix<double>(size, size, 0.0);
    std::vector<double> centre;
    read_blocks(c, job, [&](Index j, MatrixView<double> block) {
      const auto from_start = centres_.row(c).subspan(j, block.cols);
      mean_from(block, &start[j], from_start);
      if (!holding) return;
      centre.assign(from_start.begin(), from_start.end());
      add_scaled(centre, 1, std::span(start).subspan(j));
      add_block(block, centre, held_[c]);
    });
    job.advance(ratio(1, classes_.count()));
  });
  mean_ = subtract_mean_row(centres_);
  add_scaled(mean_, 1, start);
  centre_gram_ = gram(job, centres_);
  gemv(centres_, mean_, centre_with_mean_);
  mean_squared_norm_ = squared_norm(mean_);
}

void ClassProducts::centres_from_products(const Job& job) {
  const InnerProducts& products = population_.products();
  const Index count = classes_.count();
  centres_ = Matrix<double>(count, population_.rows(), 0.0);
  std::vector<double> with_reference(count);
  job.parallel_for(count, [&](Index c) {
    const double weight = ratio(1, classes_.size(c));
    for (const Index row : classes_.members(c)) {
      const auto stored = products.gram.row(population_.stored_row(row));
      for (Index j = 0; j < centres_.cols(); ++j) {
        centres_(c, j) += weight * stored[population_.stored_row(j)];
      }
      with_reference[c] += weight * products.offset[population_.stored_row(row)];
    }
  });
  const auto class_means = [&](std::span<const double> values, std::span<double> out) {
    std::ranges::fill(out, 0.0);
    for (Index j = 0; j < std::ssize(values); ++j) out[classes_.of(j)] += values[j];
    for (Index c = 0; c < count; ++c) out[c] *= ratio(1, classes_.size(c));
    const double overall = mean(out);
    for (double& value : out) value -= overall;
    return overall;
  };
  const double mean_squared = class_means(subtract_mean_row(centres_), centre_with_mean_);
  centre_gram_ = Matrix<double>(count, count);
  for (Index c = 0; c < count; ++c) class_means(centres_.row(c), centre_gram_.row(c));
  mirror_lower(job, centre_gram_);

  const double mean_with_reference = mean(with_reference);
  for (Index c = 0; c < count; ++c) centre_with_mean_[c] += with_reference[c] - mean_with_reference;
  mean_squared_norm_ = mean_squared + 2 * mean_with_reference + products.offset_squared_norm;
  job.advance(1);
}

Matrix<double> ClassProducts::uncentred_centre_gram() const {
  Matrix<double> result = centre_gram_;
  for (Index a = 0; a < result.rows(); ++a) {
    for (Index b = 0; b < result.cols(); ++b) {
      result(a, b) +=
          centre_with_mean_[numbers_[a]] + centre_with_mean_[numbers_[b]] + mean_squared_norm_;
    }
  }
  return result;
}

void ClassProducts::project_out(MatrixView<const double> combinations, const Job& job) {
  directions_ = Matrix<double>(combinations.rows, centres_.cols());
  Matrix<double> renumbered(combinations.rows, combinations.cols);
  for (Index k = 0; k < combinations.rows; ++k) {
    for (Index c = 0; c < combinations.cols; ++c) renumbered(k, numbers_[c]) = combinations(k, c);
  }
  if (combinations.rows > 0) multiply(job, renumbered, centres_, directions_);
}

ClassProducts::Within ClassProducts::within_from_features(Index class_index, Matrix<double>& along,
                                                          const Job& job) const {
  const Index size = classes_.size(class_index);
  const Index features = population_.features();
  Within within = held_[class_index];
  // The centre itself is good to a few roundings of float64.
  within.rounding.of_products = square(kProductRounding) * mean_squared_norm_;
  const bool held = within.matrix.size() > 0;
  if (held && along.cols() == 0) return within;
  if (!held) within.matrix = Matrix<double>(size, std::min(size, features), 0.0);
  std::vector<double> centre;
  read_blocks(class_index, job, [&](Index j, MatrixView<double> block) {
    centre.assign(&mean_[j], &mean_[j] + block.cols);
    add_scaled(centre, 1, centres_.row(class_index).subspan(j));
    if (!held) add_block(block, centre, within);
    for (Index i = 0; i < size; ++i) {
      if (held) add_scaled(block.row(i), -1, centre);
      if (size > features) std::ranges::copy(block.row(i), &within.matrix(i, j));
    }
    if (along.cols() > 0) {
      gemm(block, transposed(directions_.view().col_range(j, block.cols)), along, 1, 1);
    }
  });
  return within;
}

ClassProducts::Within ClassProducts::within_from_products(Index class_index,
                                                          Matrix<double>& along) const {
  Rounding rounding;
  const InnerProducts& products = population_.products();
  const auto members = classes_.members(class_index);
  const Index size = std::ssize(members);
  Matrix<double> within(size, size);
  for (Index i = 0; i < size; ++i) {
    const Index stored = population_.stored_row(members[i]);
    for (Index j = 0; j < size; ++j) {
      within(i, j) = products.gram(stored, population_.stored_row(members[j]));
    }
    for (Index k = 0; k < along.cols(); ++k) along(i, k) = directions_(k, members[i]);
    rounding.total += products.rounding[stored] * ratio(1, size);
    rounding.peak = std::max(rounding.peak, products.rounding_peak[stored]);
    rounding.of_products = std::max(rounding.of_products, kProductRounding * within(i, i));
    const double row_mean = mean(within.row(i));
    for (double& value : within.row(i)) value -= row_mean;
  }
  subtract_mean_row(within);
  subtract_mean_row(along);
  return {std::move(within), rounding};
}

Manifold ClassProducts::manifold(Index given_class, const Job& job) const {
  const Index class_index = numbers_[given_class];
  const Index size = classes_.size(class_index);
  const auto side = static_cast<double>(std::min(size, population_.features()));
  require_memory(8.0 * side * (3 * side + 3 * static_cast<double>(size)),
                 sentence("a class of ", size, " samples"),
                 "use fewer samples of each class (samples_per_class)");
  Matrix<double> along(size, directions_.rows(), 0.0);
  auto [within, rounding] = population_.has_features()
                                ? within_from_features(class_index, along, job)
                                : within_from_products(class_index, along);
  const bool tall = within.cols() < size;
  double energy = 0;
  for (Index i = 0; i < size; ++i) energy += tall ? squared_norm(within.row(i)) : within(i, i);
  Matrix<double> rows;
  if (tall) {
    if (along.cols() > 0) gemm(along, directions_, within, -1, 1);
    rows = std::move(within);
    within = gram(job, transposed(rows));
  } else if (along.cols() > 0) {
    syrk(along, within, -1, 1);
  }

  // Rounding to the stored type adds a random matrix, whose largest singular value is about the
  // longest row plus the longest column. Uniform rounding has a twelfth of the spacing squared.
  const auto count = static_cast<double>(size);
  const double floor =
      std::max({square(std::sqrt(rounding.total) + std::sqrt(count * rounding.peak)) / 4,
                10 * kProductRounding * energy, 10 * count * rounding.of_products});
  Manifold result{.centre_resolution = std::max({rounding.total / count, 10 * rounding.of_products,
                                                 10 * kProductRounding * energy / count})};
  if (auto points = tall || size < 2 ? std::nullopt : independent_points(within, floor, job)) {
    result.points = *std::move(points);
    return result;
  }
  std::vector<double>& scatter = result.scatter = symmetric_eigen(within);
  const Index kept =
      std::min<Index>(size - 1, scatter.end() - std::ranges::upper_bound(scatter, floor));
  const auto axes = within.view().row_range(within.rows() - kept, kept);
  scatter.erase(scatter.begin(), scatter.end() - kept);

  result.points = Matrix<double>(size, kept);
  if (tall) {
    gemm(rows, transposed(axes), result.points);
  } else {
    for (Index k = 0; k < kept; ++k) {
      const double length = std::sqrt(result.scatter[k]);
      for (Index i = 0; i < size; ++i) result.points(i, k) = length * axes(k, i);
    }
  }
  return result;
}

}  // namespace popgeom

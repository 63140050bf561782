// From the smaller Gram matrix: that of the rows or that of the features.
#include "capacity/frame.hpp"

#include <cmath>

#include "capacity/effort.hpp"
#include "capacity/identical_rows.hpp"
#include "core/check.hpp"
#include "core/memory.hpp"
#include "data/rounding.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/products.hpp"
#include "linalg/vectors.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// The products are centred as they are read, since a copy of them takes as long as factorising.
void fill_from_products(const Population& population, Frame& frame, const Job& job) {
  const InnerProducts& products = population.products();
  const Index count = population.rows();
  const std::vector<double> weights = frame.weights;
  std::vector<Index> stored(count);
  std::vector<double> floors(count);
  double largest = 0;
  for (Index i = 0; i < count; ++i) {
    stored[i] = population.stored_row(i);
    floors[i] = products.rounding[stored[i]];
    largest = std::max(largest, products.gram(stored[i], stored[i]));
  }
  raise_to_resolution(floors, {&largest, 1, 1, 1});
  std::vector<double> with_mean(count);
  job.parallel_ranges(count, 128, [&](Index first, Index size) {
    std::vector<double> row(count);
    for (Index i = first; i < first + size; ++i) {
      for (Index j = 0; j < count; ++j) row[j] = products.gram(stored[i], stored[j]);
      with_mean[i] = dot(row, weights);
    }
  });
  const double mean_squared = dot(with_mean, weights);
  const auto centred = [&](Index i, std::span<const Index> columns, std::span<double> out) {
    const auto row = products.gram.row(stored[i]);
    for (std::size_t k = 0; k < out.size(); ++k) {
      out[k] = row[stored[columns[k]]] + (mean_squared - with_mean[i] - with_mean[columns[k]]);
    }
  };
  auto [factor, order] =
      pivoted_cholesky(job, centred, floors, std::min(count - 1, products.features));
  frame.points = std::move(factor);
  const std::vector<Index> rows = frame.rows;
  for (Index k = 0; k < count; ++k) {
    frame.rows[k] = rows[order[k]];
    frame.weights[k] = weights[order[k]];
  }
  frame.axis_keys.assign(frame.rows.begin(), frame.rows.begin() + frame.rank());
}

// Replaces the features that add only rounding by their regression on the others, and turns the
// result into as few columns as its rank.
Matrix<double> without_dependent_features(Matrix<double> pivot_columns, MatrixView<double> factor,
                                          const Job& job) {
  const Index rank = factor.cols;
  Matrix<double> metric = gram(job, transposed(factor));
  if (!cholesky(job, metric)) throw std::runtime_error("the features' span could not be found");
  for (Index i = 0; i < rank; ++i) std::ranges::fill(metric.row(i).subspan(i + 1), 0.0);
  job.parallel_ranges(pivot_columns.rows(), 256, [&](Index first, Index count) {
    divide_right(pivot_columns.view().row_range(first, count),
                 transposed(factor.row_range(0, rank)));
  });
  Matrix<double> points(pivot_columns.rows(), rank);
  multiply(job, pivot_columns, metric, points);
  return points;
}

// A large feature counts once it varies about as much as the others, in however few steps.
void limit_large_features(std::vector<double>& floors, MatrixView<const double> scatter,
                          double epsilon) {
  if (epsilon == 0) return;
  std::vector<double> variances(scatter.rows);
  for (Index j = 0; j < scatter.rows; ++j) variances[j] = scatter(j, j);
  const RoundingLimits limits = rounding_limits(std::sqrt(ordinary_size(floors)) / epsilon,
                                                std::sqrt(ordinary_size(variances)), epsilon);
  for (Index j = 0; j < scatter.rows; ++j) {
    floors[j] = std::min(floors[j], std::max(square(limits.large), variances[j] / 4));
  }
}

void fill_from_features(const Population& population, Frame& frame, const Job& job) {
  Matrix<double> points = population.to_matrix(job);
  std::vector<double> floors(points.cols());
  job.parallel_ranges(points.cols(), 256, [&](Index first, Index count) {
    const double epsilon = population.epsilon();
    for (Index i = 0; i < points.rows(); ++i) {
      for (Index j = first; j < first + count; ++j) floors[j] += square(epsilon * points(i, j));
    }
  });
  subtract_mean(points, frame.weights, job);
  const Matrix<double> scatter = gram(job, transposed(points));
  limit_large_features(floors, scatter, population.epsilon());
  raise_to_resolution(floors, scatter);
  PivotedCholesky pivoted = pivoted_cholesky(job, scatter, floors, points.rows() - 1);
  Matrix<double>& factor = pivoted.factor;
  std::vector<Index>& order = pivoted.order;

  const Index rank = factor.cols();
  const bool only_constant_left = std::all_of(order.begin() + rank, order.end(),
                                              [&](Index j) { return scatter(j, j) <= floors[j]; });
  order.resize(rank);
  if (only_constant_left) std::ranges::sort(order);
  if (rank < points.cols()) {
    Matrix<double> kept(points.rows(), rank);
    job.parallel_ranges(points.rows(), 128, [&](Index first, Index count) {
      for (Index i = first; i < first + count; ++i) {
        for (Index k = 0; k < rank; ++k) kept(i, k) = points(i, order[k]);
      }
    });
    points = std::move(kept);
  }
  frame.points = only_constant_left ? std::move(points)
                                    : without_dependent_features(std::move(points), factor, job);
  for (const Index feature : order) frame.axis_keys.push_back(population.stored_feature(feature));
}

}  // namespace

void raise_to_resolution(std::vector<double>& floors, MatrixView<const double> products) {
  double largest = 0;
  for (Index i = 0; i < products.rows; ++i) largest = std::max(largest, products(i, i));
  for (double& floor : floors) floor = std::max(floor, kSquaredResolution * largest);
}

void subtract_mean(MatrixView<double> points, std::span<const double> weights, const Job& job) {
  job.parallel_ranges(points.cols, 256, [&](Index first, Index count) {
    const auto strip = points.col_range(first, count);
    // Going by way of the first row leaves a constant feature exactly zero.
    const std::vector<double> start(strip.row(0).begin(), strip.row(0).end());
    std::vector<double> mean(count);
    for (Index i = 0; i < strip.rows; ++i) {
      add_scaled(strip.row(i), -1, start);
      add_scaled(mean, weights[i], strip.row(i));
    }
    for (Index i = 0; i < strip.rows; ++i) add_scaled(strip.row(i), -1, mean);
  });
}

Frame make_frame(const Population& population, const Classes& classes, const Job& job) {
  classes.require_rows(population.rows());
  const Index rank_bound = std::min(population.rows(), population.features());
  require_memory(
      32.0 * static_cast<double>(population.rows()) * static_cast<double>(rank_bound),
      sentence("joint capacity of ", population.rows(), " samples in ", rank_bound, " dimensions"),
      "use fewer samples of each class (samples_per_class)");
  const double reading = reading_seconds(population);
  const double factorising = JointEffort(population.rows(), population.features(), 1).frame;
  const Population condensed = population.condensed(job.part(reading / (reading + factorising)));

  // A repeated point counts towards its class's centre, but adds nothing to the hull.
  Frame frame{.classes = classes.count()};
  std::vector<Index> copies;
  std::vector<Index> sizes(classes.count());
  for (const auto& group : identical_rows(condensed, job)) {
    const Index label = classes.of(group[0]);
    if (std::ranges::any_of(group, [&](Index row) { return classes.of(row) != label; })) {
      frame.conflicting_rows.push_back(group);
      continue;
    }
    frame.rows.push_back(group[0]);
    copies.push_back(std::ssize(group));
    sizes[label] += std::ssize(group);
  }
  if (std::ranges::min(sizes) == 0) {
    frame.rows.clear();
    return frame;
  }
  for (std::size_t k = 0; k < copies.size(); ++k) {
    frame.weights.push_back(ratio(copies[k], classes.count() * sizes[classes.of(frame.rows[k])]));
  }

  const Population distinct = condensed.subset(frame.rows).condensed(job.part(0));
  if (distinct.has_features()) {
    fill_from_features(distinct, frame, job);
  } else {
    fill_from_products(distinct, frame, job);
  }
  for (const Index row : frame.rows) frame.class_of.push_back(classes.of(row));
  job.advance(factorising / (reading + factorising));
  return frame;
}

bool relabel(Frame& frame, const Classes& classes) {
  if (std::ssize(frame.rows) != classes.rows()) return false;
  for (Index i = 0; i < classes.rows(); ++i) {
    const Index size = classes.size(classes.of(frame.rows[i]));
    if (frame.weights[i] != ratio(1, classes.count() * size)) return false;
  }
  frame.classes = classes.count();
  for (Index i = 0; i < classes.rows(); ++i) frame.class_of[i] = classes.of(frame.rows[i]);
  return true;
}

}  // namespace popgeom

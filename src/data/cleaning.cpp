// One pass in search of NaN, and z-scores by blocks of features.
#include "popgeom/cleaning.hpp"

#include <cmath>
#include <limits>

#include "core/check.hpp"
#include "core/random.hpp"
#include "core/vectorise.hpp"
#include "linalg/vectors.hpp"

namespace popgeom {
namespace {

constexpr Index kMostValuesCopied = 32'000'000;
constexpr Index kCleaningWidth = 2048;

POPGEOM_VECTORISED Index count_missing(std::span<const double> values) {
  Index count = 0;
  for (const double x : values) count += std::abs(x) <= std::numeric_limits<double>::max() ? 0 : 1;
  return count;
}

// How many missing values each of `rows` has in `columns`.
std::vector<Index> missing_by_row(const ArrayView& array, std::span<const Index> rows,
                                  std::span<const Index> columns, const Job& job) {
  std::vector<Index> counts(rows.size());
  job.parallel_ranges(std::ssize(rows), 16, [&](Index first, Index count) {
    std::vector<double> values(array.cols);
    for (Index i = first; i < first + count; ++i) {
      array.read_unchecked(rows[i], 0, values);
      if (count_missing(values) == 0) continue;
      counts[i] =
          std::ranges::count_if(columns, [&](Index j) { return !std::isfinite(values[j]); });
    }
  });
  return counts;
}

void standardise(MatrixView<double> block) {
  // Taking off one row first leaves a constant feature exactly zero.
  const std::vector<double> reference(block.row(0).begin(), block.row(0).end());
  std::vector<double> mean(block.cols);
  std::vector<double> scale(block.cols);
  const auto rows = static_cast<double>(block.rows);
  for (Index i = 0; i < block.rows; ++i) {
    add_scaled(block.row(i), -1, reference);
    add_scaled(mean, 1 / rows, block.row(i));
  }
  for (Index i = 0; i < block.rows; ++i) {
    add_scaled(block.row(i), -1, mean);
    for (Index j = 0; j < block.cols; ++j) scale[j] += block(i, j) * block(i, j);
  }
  for (double& value : scale) value = value > 0 ? std::sqrt(rows) / std::sqrt(value) : 0;
  for (Index i = 0; i < block.rows; ++i) {
    for (Index j = 0; j < block.cols; ++j) block(i, j) *= scale[j];
  }
}

void standardise(MatrixView<double> block, const Job& job) {
  job.parallel_ranges(block.cols, 128, [&](Index first, Index count) {
    standardise(block.col_range(first, count));
  });
}

}  // namespace

MissingValues find_missing(const ArrayView& array, std::span<const Index> rows,
                           std::span<const Index> columns, const Job& job) {
  for (const Index i : rows) require(i >= 0 && i < array.rows, "there is no row ", i);
  for (const Index j : columns) require(j >= 0 && j < array.cols, "there is no column ", j);
  MissingValues missing;
  if (array.epsilon() == 0) return missing;

  ArrayView transposed = array;
  std::swap(transposed.rows, transposed.cols);
  std::swap(transposed.row_stride, transposed.col_stride);
  // Sound data are read once, in the order in which they lie.
  const bool by_column = std::abs(array.row_stride) < std::abs(array.col_stride);
  std::vector<Index> counts = by_column ? missing_by_row(transposed, columns, rows, job)
                                        : missing_by_row(array, rows, columns, job);
  if (std::ranges::all_of(counts, [](Index count) { return count == 0; })) return missing;
  if (by_column) counts = missing_by_row(array, rows, columns, job);

  std::vector<double> values(array.cols);
  std::vector<bool> seen(array.cols);
  for (Index i = 0; i < std::ssize(rows); ++i) {
    if (counts[i] == 0) continue;
    missing.count += counts[i];
    missing.rows.push_back(rows[i]);
    array.read_unchecked(rows[i], 0, values);
    for (const Index j : columns) {
      if (std::isfinite(values[j]) || seen[j]) continue;
      seen[j] = true;
      missing.columns.push_back(j);
    }
    job.checkpoint();
  }
  missing.first_row = missing.rows.front();
  missing.first_column = missing.columns.front();
  std::ranges::sort(missing.columns);
  return missing;
}

Population zscored(const Population& population, const Job& job) {
  const Index rows = population.rows();
  const Index cols = population.features();
  if (rows >= cols || rows * cols <= kMostValuesCopied) {
    Matrix<double> copy = population.to_matrix(job);
    standardise(copy, job);
    job.advance(1);
    return Population(std::move(copy));
  }
  InnerProductsBuilder builder(rows);
  const std::vector<Index> all_rows = all_indices(rows);
  Matrix<double> buffer(rows, kCleaningWidth);
  for (Index first_col = 0; first_col < cols; first_col += kCleaningWidth) {
    const auto block = buffer.view().col_range(0, std::min(kCleaningWidth, cols - first_col));
    job.parallel_ranges(rows, 16, [&](Index first, Index count) {
      population.read(std::span(all_rows).subspan(first, count), first_col,
                      block.row_range(first, count));
    });
    standardise(block, job);
    builder.add(Population(ArrayView(MatrixView<const double>(block))),
                job.part(static_cast<double>(block.cols) / static_cast<double>(cols)));
  }
  return Population(builder.finish(job));
}

}  // namespace popgeom

// Subsets of a population, and the step from features to inner products.
#include "popgeom/population.hpp"

#include <cmath>

#include "core/check.hpp"
#include "core/memory.hpp"
#include "core/random.hpp"

namespace popgeom {
namespace {

template <class T>
std::vector<T> pick(const std::vector<T>& values, std::span<const Index> which) {
  std::vector<T> picked;
  picked.reserve(which.size());
  for (const Index i : which) picked.push_back(values[i]);
  return picked;
}

void require_indices(std::span<const Index> which, Index limit, const char* kind) {
  require(!which.empty(), "a subset needs at least one ", kind);
  for (const Index i : which) {
    require(i >= 0 && i < limit, "there is no ", kind, " ", i, " among ", limit);
  }
}

bool all_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double x) { return std::isfinite(x); });
}

}  // namespace

Population::Population(const ArrayView& features, std::shared_ptr<const void> owner)
    : array_(features), owner_(std::move(owner)) {
  require(features.rows > 0 && features.cols > 0, "the input is empty: it has ", features.rows,
          " rows and ", features.cols, " features");
  rows_ = all_indices(features.rows);
}

Population::Population(const std::shared_ptr<const Matrix<double>>& features)
    : Population(*features, features) {}

Population::Population(Matrix<double> features)
    : Population(std::make_shared<const Matrix<double>>(std::move(features))) {}

Population::Population(InnerProducts products)
    : products_(std::make_shared<const InnerProducts>(std::move(products))),
      rows_(all_indices(products_->gram.rows())) {
  const InnerProducts& held = *products_;
  const auto fits = [&](std::span<const double> row) {
    return std::ssize(row) == rows() && all_finite(row);
  };
  bool sound = rows() > 0 && held.features > 0 && std::isfinite(held.offset_squared_norm) &&
               fits(held.offset) && fits(held.rounding) && fits(held.rounding_peak);
  for (Index i = 0; sound && i < rows(); ++i) sound = fits(held.gram.row(i));
  require(sound, "the inner products are damaged: their sizes disagree or they are not finite");
}

Index Population::features() const {
  if (products_) return products_->features;
  return columns_ ? std::ssize(*columns_) : array_.cols;
}

Population Population::subset(std::span<const Index> rows) const {
  require_indices(rows, this->rows(), "row");
  Population result = *this;
  result.rows_ = pick(rows_, rows);
  return result;
}

void Population::require_features() const {
  require(has_features(),
          "this needs the features themselves, and the population holds only their inner products");
}

Population Population::select_features(std::span<const Index> columns) const {
  require_features();
  require_indices(columns, features(), "feature");
  Population result = *this;
  result.columns_ = std::make_shared<const std::vector<Index>>(
      columns_ ? pick(*columns_, columns) : std::vector(columns.begin(), columns.end()));
  return result;
}

Population Population::condensed(const Job& job) const {
  if (has_features() && rows() <= features()) return Population(inner_products(job));
  job.advance(1);
  return *this;
}

InnerProducts Population::inner_products(const Job& job) const {
  if (has_features()) {
    InnerProductsBuilder builder(rows());
    builder.add(*this, job);
    return builder.finish(job);
  }
  InnerProducts result{.gram = Matrix<double>(rows(), rows()),
                       .offset = pick(products_->offset, rows_),
                       .offset_squared_norm = products_->offset_squared_norm,
                       .rounding = pick(products_->rounding, rows_),
                       .rounding_peak = pick(products_->rounding_peak, rows_),
                       .features = products_->features};
  job.parallel_ranges(rows(), 64, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      const auto stored = products_->gram.row(rows_[i]);
      for (Index j = 0; j < rows(); ++j) result.gram(i, j) = stored[rows_[j]];
    }
  });
  job.advance(1);
  return result;
}

void Population::read(std::span<const Index> which, Index first_col, MatrixView<double> out) const {
  require_features();
  const std::vector<Index> stored = pick(rows_, which);
  if (columns_) {
    array_.read(stored, std::span(*columns_).subspan(first_col, out.cols), out);
  } else {
    array_.read(stored, first_col, out);
  }
}

void Population::require_finite(const Job& job) const {
  if (!has_features()) return;
  job.parallel_ranges(rows(), 64, [&](Index first, Index count) {
    Matrix<double> values(1, features());
    for (Index i = first; i < first + count; ++i) read({&i, 1}, 0, values);
  });
}

Matrix<double> Population::to_matrix(const Job& job) const {
  require_memory(8.0 * static_cast<double>(rows()) * static_cast<double>(features()),
                 sentence("a copy of ", rows(), " samples by ", features(), " features"),
                 "use fewer samples of each class (samples_per_class)");
  Matrix<double> result(rows(), features());
  const std::vector<Index> all = all_indices(rows());
  job.parallel_ranges(rows(), 64, [&](Index first, Index count) {
    read(std::span(all).subspan(first, count), 0, result.view().row_range(first, count));
  });
  return result;
}

}  // namespace popgeom

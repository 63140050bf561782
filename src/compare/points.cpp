// The origin, row lengths, the checks on them, and coordinates for a population that holds only
// products.
#include "compare/points.hpp"

#include <array>

#include "compare/squared_distance.hpp"
#include "core/check.hpp"
#include "core/random.hpp"
#include "linalg/blas.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/vectors.hpp"
#include "stats/correlation.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// Shorter vectors would underflow sums of squares.
constexpr double kShortest = 1 / kMaxMagnitude;
constexpr double kProductRounding = 1e-12;
constexpr double kMeanRounding = 1e-15;

// Rows with the same inner products, from a Cholesky factor of those of the rows less the reference
// point. That point comes last, since rounded products can put it just outside what is possible.
Population coordinates(const Population& population, const Job& job) {
  const InnerProducts products = population.inner_products(job.part(0));
  const Index rows = population.rows();
  Matrix<double> points(rows, rows + 1, 0);
  const auto factor = points.view().col_range(0, rows);
  for (Index i = 0; i < rows; ++i) {
    std::copy_n(products.gram.row(i).data(), i + 1, factor.row(i).data());
    factor(i, i) = factor(i, i) * (1 + kProductRounding) + 1e-300;
  }
  require(cholesky(job, factor), "the inner products are damaged: no rows could have them");
  std::vector<double> reference = products.offset;
  divide_right({reference.data(), 1, rows, rows}, transposed(factor));
  reference.push_back(
      std::sqrt(std::max(0.0, products.offset_squared_norm - squared_norm(reference))));
  for (Index i = 0; i < rows; ++i) {
    add_scaled(points.row(i), 1, reference);
    const double length =
        products.gram(i, i) + 2 * products.offset[i] + products.offset_squared_norm;
    if (length <= 4 * kProductRounding * products.gram(i, i)) std::ranges::fill(points.row(i), 0);
  }
  return Population(std::move(points));
}

// Summed about the first row, so that an offset costs no precision.
std::vector<double> mean_of_class_means(const Population& population, const Classes& classes,
                                        const Job& job) {
  const std::vector<Index> all = all_indices(population.rows());
  std::vector<double> mean(population.features());
  job.parallel_ranges(population.features(), 512, [&](Index first_col, Index width) {
    const auto total = std::span(mean).subspan(first_col, width);
    Matrix<double> start(1, width);
    population.read(std::span(all).first(1), first_col, start);
    Matrix<double> buffer(rows_per_read(width), width);
    for (Index first = 0; first < population.rows(); first += buffer.rows()) {
      const Index count = std::min(buffer.rows(), population.rows() - first);
      population.read(std::span(all).subspan(first, count), first_col,
                      buffer.view().row_range(0, count));
      for (Index i = 0; i < count; ++i) {
        add_scaled(buffer.row(i), -1, start.row(0));
        add_scaled(total, ratio(1, classes.count() * classes.size(classes.of(first + i))),
                   buffer.row(i));
      }
      job.checkpoint();
    }
    add_scaled(total, 1, start.row(0));
  });
  return mean;
}

POPGEOM_VECTORISED double squared_distance_of(const double* a, const double* b, Index size) {
  return squared_distance_inline(a, b, size);
}

}  // namespace

double squared_distance(std::span<const double> a, std::span<const double> b) {
  return squared_distance_of(a.data(), b.data(), std::ssize(a));
}

Points::Points(const Population& population, Distance distance, const Job& job,
               const Classes* centre_on)
    : population_(population.has_features() ? population : coordinates(population, job)),
      distance_(distance),
      own_axes_(!population.has_features()),
      lengths_(rows()) {
  if (centre_on != nullptr) origin_ = mean_of_class_means(population_, *centre_on, job);
  const std::vector<Index> all = all_indices(rows());
  const Index width = std::min<Index>(features(), 8192);
  std::vector<double> peaks(rows());
  job.parallel_ranges(rows(), rows_per_read(features()), [&](Index first, Index count) {
    Matrix<double> buffer(count, width);
    for (Index col = 0; col < features(); col += width) {
      const auto block = buffer.view().col_range(0, std::min(width, features() - col));
      read_unscaled(std::span(all).subspan(first, count), col, block);
      for (Index i = 0; i < count; ++i) {
        lengths_[first + i] += squared_norm(block.row(i));
        if (lengths_[first + i] == 0) peaks[first + i] += max_abs(block.row(i));
      }
    }
  });
  for (Index i = 0; i < rows(); ++i) lengths_[i] = std::max(std::sqrt(lengths_[i]), peaks[i]);
  longest_row_ = max_abs(lengths_);
  require(longest_row_ == 0 || longest_row_ >= kShortest, "every value is below the limit of ",
          kShortest, " in size: rescale the data");
  least_length_ = kShortest;
  if (centre_on != nullptr) {
    // Coordinates made from inner products are good to only half the digits.
    const double rounding = own_axes_ ? 10 * std::sqrt(kProductRounding) : kRoundingShare;
    least_length_ += rounding * longest_row_ + kMeanRounding * std::sqrt(squared_norm(origin_));
  }
  for (Index i = 0; distance_ == Distance::kCosine && i < rows(); ++i) {
    if (lengths_[i] >= least_length_) continue;
    throw std::invalid_argument(no_cosine(sentence("row ", i, " (counting from 0)")));
  }
  job.advance(1);
}

std::string Points::no_cosine(const std::string& what) const {
  return sentence(what, origin_.empty() ? " is zero" : " is zero once centred",
                  ", so it has no cosine distance: ",
                  origin_.empty() ? "drop it" : "do not centre (center=False, --no-center)",
                  ", or use Euclidean distance (distance=\"euclidean\", --distance euclidean)");
}

void Points::read_unscaled(std::span<const Index> which, Index first_col,
                           MatrixView<double> out) const {
  population_.read(which, first_col, out);
  if (distance_ != Distance::kCosine || origin_.empty()) return;
  for (Index i = 0; i < out.rows; ++i) add_scaled(out.row(i), -1, origin().subspan(first_col));
}

void Points::read(std::span<const Index> which, Index first_col, MatrixView<double> out) const {
  read_unscaled(which, first_col, out);
  if (distance_ != Distance::kCosine) return;
  for (Index i = 0; i < out.rows; ++i) scale(out.row(i), 1 / lengths_[which[i]]);
}

void Points::read(Index first_row, Index first_col, MatrixView<double> out) const {
  std::vector<Index> which = all_indices(out.rows);
  for (Index& row : which) row += first_row;
  read(which, first_col, out);
}

// Medians of three, three levels deep.
void Points::read_middle(Index first_col, std::span<double> out) const {
  std::array<Index, 27> probes{};
  Random random(0, "middle point");
  for (Index& row : probes) row = random.below(rows());
  Matrix<double> values(std::ssize(probes), std::ssize(out));
  read(probes, first_col, values);
  for (Index third = values.rows() / 3; third > 0; third /= 3) {
    for (Index i = 0; i < third; ++i) {
      take_median(values.row(i), values.row(i + third), values.row(i + 2 * third), values.row(i));
    }
  }
  std::ranges::copy(values.row(0), out.begin());
}

bool Points::place(std::span<double> vector) const {
  if (!origin_.empty()) add_scaled(vector, -1, origin_);
  return distance_ != Distance::kCosine || normalise(vector) >= least_length_;
}

double Points::distance(std::span<const double> a, std::span<const double> b) const {
  const double squared = squared_distance(a, b);
  if (distance_ != Distance::kCosine) return std::sqrt(squared);
  // Unit vectors this close are one direction, rounded in two ways.
  return squared < 1e-28 ? 0 : squared / 2;
}

double change_between(double before, double after) {
  return std::abs(after - before) <= kRoundingShare * before ? 0 : after - before;
}

}  // namespace popgeom

// Each correlation is a product of centred unit vectors.
#include "stats/correlation.hpp"

#include <atomic>
#include <cmath>

#include "core/random.hpp"
#include "stats/distributions.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kLargestEnumerated = 7;

// False if the values are constant.
bool standardise(std::span<double> values) {
  const double centre = mean(values);
  for (double& value : values) value -= centre;
  const bool varies = max_abs(values) > kRoundingShare * std::abs(centre);
  normalise(values);
  return varies;
}

double reordered_product(MatrixView<const double> a, MatrixView<const double> b,
                         std::span<const Index> order) {
  double total = 0;
  for (Index i = 1; i < a.rows; ++i) {
    const double* left = a.row(i).data();
    const double* right = b.row(order[i]).data();
#pragma omp simd reduction(+ : total)
    for (Index j = 0; j < i; ++j) total += left[j] * right[order[j]];
  }
  return total;
}

// Exactly 1 for equal vectors, which their product need not be.
double unit_correlation(double squared_distance) {
  return std::max(-1.0, 1 - squared_distance / 2);
}

}  // namespace

std::optional<Correlation> pearson(std::vector<double> x, std::vector<double> y) {
  if (x.size() < 3 || !standardise(x) || !standardise(y)) return std::nullopt;
  add_scaled(x, -1, y);
  const double r = unit_correlation(squared_norm(x));
  const auto df = static_cast<double>(x.size() - 2);
  return Correlation{.value = r, .p = student_two_sided_p(r * std::sqrt(df / (1 - r * r)), df)};
}

std::optional<Matrix<double>> standard_ranks(MatrixView<const double> distances, const Job& job) {
  struct Entry {
    double value;
    std::int32_t row, col;
  };
  std::vector<Entry> entries;
  for (std::int32_t i = 1; i < distances.rows; ++i) {
    for (std::int32_t j = 0; j < i; ++j) entries.push_back({distances(i, j), i, j});
  }
  // In pieces, since thousands of classes take longer than a cancellation may wait.
  constexpr Index kPiece = 1 << 18;
  job.parallel_ranges(std::ssize(entries), kPiece, [&](Index first, Index count) {
    std::ranges::sort(std::span(entries).subspan(first, count), {}, &Entry::value);
  });
  for (Index sorted = kPiece; sorted < std::ssize(entries); sorted *= 2) {
    job.parallel_ranges(std::ssize(entries), 2 * sorted, [&](Index first, Index count) {
      const auto both = std::span(entries).subspan(first, count);
      const std::vector<Entry> copy(both.begin(), both.end());
      const auto middle = copy.begin() + std::min(sorted, count);
      std::merge(copy.begin(), middle, middle, copy.end(), both.begin(),
                 [](const Entry& a, const Entry& b) { return a.value < b.value; });
    });
  }
  std::vector<double> ranks;
  while (ranks.size() < entries.size()) {
    const double tied = entries[ranks.size()].value * (1 + kRoundingShare);
    std::size_t end = ranks.size() + 1;
    while (end < entries.size() && entries[end].value <= tied) ++end;
    ranks.resize(end, static_cast<double>(ranks.size() + end + 1) / 2);
  }
  if (!standardise(ranks)) return std::nullopt;
  Matrix<double> result(distances.rows, distances.rows, 0);
  for (std::size_t e = 0; e < entries.size(); ++e) {
    result(entries[e].row, entries[e].col) = result(entries[e].col, entries[e].row) = ranks[e];
  }
  return result;
}

Correlation mantel(MatrixView<const double> a, MatrixView<const double> b, Index permutations,
                   std::uint64_t seed, const Job& job) {
  std::vector<Index> order = all_indices(a.rows);
  const double observed = reordered_product(a, b, order) - kRoundingShare;
  // The order as given is one of those that reach it.
  std::atomic<Index> reached = 1;
  if (a.rows <= kLargestEnumerated) {
    for (permutations = 0; std::ranges::next_permutation(order).found; ++permutations) {
      reached += reordered_product(a, b, order) >= observed ? 1 : 0;
    }
  } else {
    job.parallel_for(permutations, [&](Index draw) {
      std::vector<Index> shuffled = order;
      Random(seed, "mantel", draw).shuffle(shuffled);
      reached += reordered_product(a, b, shuffled) >= observed ? 1 : 0;
    });
  }
  double apart = 0;
  for (Index i = 1; i < a.rows; ++i) {
    for (Index j = 0; j < i; ++j) apart += square(a(i, j) - b(i, j));
  }
  return {unit_correlation(apart), ratio(reached, permutations + 1), permutations};
}

}  // namespace popgeom

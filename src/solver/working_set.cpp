// Each round keeps the last support, so the value rises and no working set comes back.
#include "solver/working_set.hpp"

#include "core/check.hpp"
#include "core/random.hpp"
#include "linalg/products.hpp"
#include "linalg/vectors.hpp"

namespace popgeom {
namespace {
constexpr Index kLeastSpare = 192;
constexpr std::size_t kLeastGuess = 64;  // Fewer points are brought in as quickly one by one.
constexpr double kViolation = 1e-9;
}  // namespace

std::vector<Index> highest(std::span<const double> scores, Index count) {
  std::vector<Index> order = all_indices(std::ssize(scores));
  if (count >= std::ssize(order)) return order;
  std::ranges::nth_element(order, order.begin() + count, [&](Index a, Index b) {
    return scores[a] > scores[b] || (scores[a] == scores[b] && a < b);
  });
  order.resize(count);
  std::ranges::sort(order);
  return order;
}

ActiveSet::Solution solve_on_working_set(MatrixView<const double> directions,
                                         std::span<const double> b, std::span<const double> signs,
                                         bool informed, std::span<double> weights, const Job& job) {
  const auto sign = [&](Index i) { return signs.empty() ? 1.0 : signs[i]; };
  const auto positive = [](double weight) { return weight > 0; };
  std::vector<double> scores(weights.begin(), weights.end());
  std::vector<double> projection(directions.cols);
  Index size = kLeastSpare + (informed ? std::ranges::count_if(weights, positive) * 5 / 4 : 0);
  for (double last_value = -1;; informed = true) {
    const std::vector<Index> chosen = highest(scores, size);
    size = std::ssize(chosen);
    Matrix<double> rows(size, directions.cols, 0.0);
    std::vector<double> chosen_b(size);
    std::vector<double> chosen_weights(size);
    for (Index k = 0; k < size; ++k) {
      add_scaled(rows.row(k), sign(chosen[k]), directions.row(chosen[k]));
      chosen_b[k] = b[chosen[k]];
    }
    const Matrix<double> products = gram(job, rows);
    std::vector<Index> guess;
    for (Index k = 0; k < size; ++k) chosen_weights[k] = informed ? weights[chosen[k]] : 0;
    for (const Index k : highest(chosen_weights, directions.cols - directions.cols / 50)) {
      if (chosen_weights[k] > 0) guess.push_back(k);
    }
    if (guess.size() < kLeastGuess) guess.clear();
    ActiveSet solver(products, directions.cols);
    auto solution = solver.solve(chosen_b, {}, chosen_weights, job, guess);
    if (!solution.converged && !guess.empty())
      solution = solver.solve(chosen_b, {}, chosen_weights, job);
    if (!solution.converged) return solution;

    gemv(transposed(rows), chosen_weights, projection);
    gemv(directions, projection, scores);
    for (Index i = 0; i < directions.rows; ++i) scores[i] = b[i] - sign(i) * scores[i];
    std::vector<double> elsewhere = scores;
    std::ranges::fill(weights, 0.0);
    for (Index k = 0; k < size; ++k) {
      elsewhere[chosen[k]] = -kInfinity;
      weights[chosen[k]] = chosen_weights[k];
      if (chosen_weights[k] > 0) scores[chosen[k]] = kInfinity;
    }
    const double worst = std::ranges::max(elsewhere);
    const double tolerance = kViolation * max_abs(b) + 1e-15 * sum(chosen_weights);
    // If the worst violators were let in and added nothing, their violation is rounding.
    if (worst <= tolerance || solution.value <= last_value * (1 + 1e-13)) {
      solution.strictly_feasible = solution.strictly_feasible && worst < -10 * tolerance;
      return solution;
    }
    last_value = solution.value;
    size = kLeastSpare + 2 * std::ranges::count_if(weights, positive);
  }
}

}  // namespace popgeom

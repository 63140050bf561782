// The two-loop recursion, with a backtracking line search.
#include "linalg/minimise.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "linalg/vectors.hpp"

namespace popgeom {
namespace {

using Vector = std::vector<double>;
constexpr std::size_t kMemory = 8;
constexpr std::size_t kPatience = 5;

struct Curvature {
  Vector step, gradient_change;
  double product = 0;
};

Vector scaled_gradient(Vector direction, const std::deque<Curvature>& history) {
  if (history.empty()) {
    normalise(direction);
    scale(direction, 0.1);
    return direction;
  }
  Vector shares(history.size());
  for (std::size_t k = history.size(); k-- > 0;) {
    shares[k] = dot(history[k].step, direction) / history[k].product;
    add_scaled(direction, -shares[k], history[k].gradient_change);
  }
  scale(direction, history.back().product / squared_norm(history.back().gradient_change));
  for (std::size_t k = 0; k < history.size(); ++k) {
    const double back = dot(history[k].gradient_change, direction) / history[k].product;
    add_scaled(direction, shares[k] - back, history[k].step);
  }
  return direction;
}

}  // namespace

double minimise(const Objective& objective, std::span<double> x, double tolerance, int max_steps) {
  Vector gradient(x.size());
  Vector values{objective(x, gradient)};
  std::deque<Curvature> history;
  for (int step = 0; step < max_steps && std::isfinite(values.back()); ++step) {
    Curvature next{.step = scaled_gradient(gradient, history), .gradient_change = Vector(x.size())};
    scale(next.step, -1);
    Vector moved;
    double value = 0;
    for (int cuts = 0;; ++cuts, scale(next.step, 0.3)) {
      if (cuts == 20) return values.back();
      moved.assign(x.begin(), x.end());
      add_scaled(moved, 1, next.step);
      value = objective(moved, next.gradient_change);
      if (value <= values.back() + 1e-4 * dot(gradient, next.step)) break;
    }
    std::ranges::copy(moved, x.begin());
    add_scaled(next.gradient_change, -1, gradient);
    add_scaled(gradient, 1, next.gradient_change);
    next.product = dot(next.step, next.gradient_change);
    if (next.product > 1e-30) history.push_back(std::move(next));
    if (history.size() > kMemory) history.pop_front();
    values.push_back(value);
    if (values.size() > kPatience && values.rbegin()[kPatience] - value <= tolerance * value) break;
  }
  return values.back();
}

}  // namespace popgeom

// Minimises x'Gx / 2 - (b + margin)'x subject to x = z and z >= 0, with scaled multiplier u.
#include "solver/admm.hpp"

#include <cmath>

#include "core/check.hpp"
#include "core/vectorise.hpp"
#include "linalg/vectors.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// The proven relative gap between the bounds. The lower one, which is returned, is the nearer.
constexpr double kGap = 1e-3;
constexpr double kFirstPenalty = 0.17;
constexpr double kRelaxation = 1.8;
constexpr int kStepsPerReview = 5;
constexpr int kStepsToRank = 25;  // Enough to show which points matter.
constexpr int kMaxStepsUnchecked = 50;

}  // namespace

struct Admm::Draw {
  Draw(Index draw, std::span<const double> target, std::span<const double> point_signs)
      : index(draw),
        b(target),
        signs(point_signs.begin(), point_signs.end()),
        x(b.size()),
        z(b.size()),
        u(b.size()),
        solved_for(b.size()) {
    signs.resize(b.size(), 1.0);
  }

  // What the right-hand side has gained since the last step. Solving for the change alone makes the
  // float32 error shrink as the iteration settles.
  POPGEOM_VECTORISED void write_change(double rho, std::span<float> change) {
    const Index n = std::ssize(b);
#pragma omp simd
    for (Index i = 0; i < n; ++i) {
      const double side = b[i] + margin + rho * (z[i] - u[i]);
      change[i] = static_cast<float>(signs[i] * (side - solved_for[i]));
      solved_for[i] = side;
    }
  }

  POPGEOM_VECTORISED void step(std::span<const float> change, double rho) {
    const Index n = std::ssize(b);
    double slackness = 0;
    double energy = 0;
    double total = 0;
    double worst = -kInfinity;
#pragma omp simd reduction(+ : slackness, energy, total) reduction(max : worst)
    for (Index i = 0; i < n; ++i) {
      x[i] += signs[i] * change[i];
      const double relaxed = kRelaxation * x[i] + (1 - kRelaxation) * z[i] + u[i];
      z[i] = relaxed > 0 ? relaxed : 0;
      u[i] = relaxed - z[i];
      const double gx = solved_for[i] - rho * x[i];
      slackness += (b[i] - gx) * z[i];
      energy += x[i] * gx;
      total += z[i];
      worst = b[i] - gx > worst ? b[i] - gx : worst;
    }
    value = energy + 2 * slackness;
    upper = worst < 0 ? energy : kInfinity;
    // The margin costs the upper bound 2 * margin * total: spend most of the gap on it.
    margin = total > 0 ? 0.4 * kGap * energy / total : 0;
  }

  bool closed() const { return upper - value <= kGap * value; }

  Index index;
  std::span<const double> b;
  std::vector<double> signs, x, z, u;
  std::vector<double> solved_for;  // (G + rho I) x
  double margin = 0;
  double value = 0;  // Estimates of the two bounds, until certify() proves them.
  double upper = kInfinity;
};

Admm::Admm(const PointProducts& directions, const Job& job)
    : products_(directions), directions_(directions.points()), resolvent_(directions, job) {
  restart();
}

void Admm::restart() {
  if (rho_ != kFirstPenalty) rho_ = 0;
  only_ranking_ = directions_.rows > 8 * directions_.cols;
}

void Admm::set_penalty(double rho, std::vector<Draw>& draws, const Job& job) {
  while (!resolvent_.factor(rho, job)) rho *= 4;
  for (Draw& draw : draws) {
    add_scaled(draw.solved_for, rho - rho_, draw.x);
    scale(draw.u, rho_ / rho);
  }
  rho_ = rho;
}

void Admm::iterate(std::vector<Draw>& draws, const Job& job) const {
  const Index count = std::ssize(draws);
  Matrix<float> change(count, directions_.rows);
  Matrix<float> solved(count, directions_.rows);
  job.parallel_for(count, [&](Index d) { draws[d].write_change(rho_, change.row(d)); });
  for (int step = 1; step <= kStepsPerReview; ++step) {
    resolvent_.apply(change, solved, job);
    job.parallel_for(count, [&](Index d) {
      draws[d].step(solved.row(d), rho_);
      if (step < kStepsPerReview) draws[d].write_change(rho_, change.row(d));
    });
  }
}

void Admm::certify(std::vector<Draw>& draws, const Job& job) const {
  const Index count = std::ssize(draws);
  const Index points = directions_.rows;
  Matrix<double> weights(2 * count, points);
  job.parallel_for(count, [&](Index d) {
    for (Index i = 0; i < points; ++i) {
      weights(d, i) = draws[d].signs[i] * draws[d].x[i];
      weights(count + d, i) = draws[d].signs[i] * draws[d].z[i];
    }
  });
  Matrix<double> projections(2 * count, directions_.cols);
  products_.mix(job, weights, projections);
  products_.heights(job, projections.view().row_range(0, count),
                    weights.view().row_range(0, count));
  job.parallel_for(count, [&](Index d) {
    Draw& draw = draws[d];
    double worst = -kInfinity;
    for (Index i = 0; i < points; ++i) {
      const double gx = draw.signs[i] * weights(d, i);
      draw.solved_for[i] = gx + rho_ * draw.x[i];  // The next step makes good the float32 error.
      worst = std::max(worst, draw.b[i] - gx);
    }
    draw.upper = worst < 0 ? squared_norm(projections.row(d)) : kInfinity;
    const double gain = std::max(0.0, dot(draw.b, draw.z));
    draw.value = gain > 0 ? gain * gain / squared_norm(projections.row(count + d)) : 0;
  });
}

// Steps are fewest where rho is a little under the ratio of the slacks' size to the weights'. A new
// factorisation costs tens of steps, so only a large mismatch is worth one.
void Admm::adapt_penalty(std::vector<Draw>& draws, const Job& job) {
  std::vector<double> mismatches;
  for (const Draw& draw : draws) {
    const double mismatch = 0.7 * std::sqrt(squared_norm(draw.u) / squared_norm(draw.z));
    if (mismatch > 0 && std::isfinite(mismatch)) mismatches.push_back(std::log(mismatch));
  }
  const double mismatch = mean(mismatches);
  if (!(std::abs(mismatch) > std::log(2.2))) return;
  // The ratio follows rho, so aim past it.
  set_penalty(std::clamp(rho_ * std::exp(1.3 * mismatch), 1e-3, 1e2), draws, job);
}

// Giving up at this point costs at most about twice what the better solver alone would have.
bool Admm::slower_than_exact(const std::vector<Draw>& draws, int steps) const {
  double support = 0;
  for (const Draw& draw : draws) {
    support +=
        ratio(std::ranges::count_if(draw.z, [](double z) { return z > 0; }), std::ssize(draws));
  }
  const auto points = static_cast<double>(directions_.rows);
  const auto dimensions = static_cast<double>(directions_.cols);
  const auto count = static_cast<double>(draws.size());
  // In float32 multiplications at full speed. Fetching the matrix costs as much as 32 draws.
  const double batched = steps * (count + 32) * points * std::min(points, 2.5 * dimensions);
  const double working = 1.25 * support + 200;
  const double exact =
      working * (working * dimensions + 3 * square(support)) + 100 * points * dimensions;
  return steps >= kStepsToRank && (only_ranking_ || batched > count * exact);
}

std::vector<Index> Admm::solve(MatrixView<const double> b, MatrixView<const double> signs,
                               Projections& result, const Job& job) {
  std::vector<Draw> draws;
  draws.reserve(b.rows);
  for (Index d = 0; d < b.rows; ++d) {
    draws.emplace_back(d, b.row(d), signs.rows == 0 ? std::span<const double>() : signs.row(d));
  }
  if (rho_ == 0) set_penalty(kFirstPenalty, draws, job);
  std::vector<Index> unfinished;
  int last_checked = 0;
  int next_adapted = 2 * kStepsPerReview;
  for (int steps = kStepsPerReview; !draws.empty(); steps += kStepsPerReview) {
    iterate(draws, job);
    if (steps == next_adapted && 2 * std::ssize(draws) > b.rows) {
      adapt_penalty(draws, job);
      next_adapted *= 3;
    }
    const bool giving_up = slower_than_exact(draws, steps);
    const bool mostly_closed =
        8 * std::ranges::count_if(draws, &Draw::closed) >= 7 * std::ssize(draws);
    if (!giving_up && !mostly_closed && steps - last_checked < kMaxStepsUnchecked) continue;
    certify(draws, job);
    last_checked = steps;
    std::erase_if(draws, [&](const Draw& draw) {
      if (!draw.closed() && !giving_up) return false;
      const auto weights = result.weights.row(draw.index);
      std::ranges::copy(draw.z, weights.begin());
      if (draw.closed()) {
        result.values[draw.index] = draw.value;
        result.separated[draw.index] = 1;
      } else {
        add_scaled(weights, 1, draw.u);
        unfinished.push_back(draw.index);
      }
      return true;
    });
  }
  only_ranking_ = 4 * std::ssize(unfinished) > 3 * b.rows;
  return unfinished;
}

}  // namespace popgeom

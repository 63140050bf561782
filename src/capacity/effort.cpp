// The constants were fitted to the jobs of benchmarks/progress.py.
#include "capacity/effort.hpp"

#include "data/rounded_products.hpp"
#include "solver/cone.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr double kProduct = 1.2e-11;  // One operation of a large product in float64.
constexpr double kValue = 1e-9;       // Reading one stored number.
constexpr double kTimesWhenRounded = 3.5;
constexpr double kSteps = 40;
constexpr double kFewestDraws = 32;

// Of the exact solver, with about half of the rank in the support.
double exact_draw(double points, double rank) { return 5e-7 + 7e-11 * points * square(rank / 2); }

}  // namespace

double reading_seconds(const Population& population) {
  if (!population.has_features()) return 0;
  const double values = ratio(population.rows() * population.features(), 1);
  if (population.rows() > population.features()) return kValue * values;
  const bool rounded = worth_rounding(population.rows(), population.features());
  return values *
         (kValue + kProduct * ratio(population.rows(), 1) / (rounded ? kTimesWhenRounded : 1));
}

JointEffort::JointEffort(Index rows, Index features, double precision) {
  const double points = ratio(rows, 1);
  const double rank = ratio(std::min(rows, features), 1);
  const double side = points > 2 * rank ? rank : points;
  const bool exact = rank <= Cone::kMaxExactDimensions;
  frame = kProduct * square(rank) * (rank / 3 + (rows > features ? points : 0)) +
          10 * kValue * points * rank;
  cone = kProduct * square(side) * (exact ? rank : 0.8 * side);
  each_draw = exact ? exact_draw(points, rank)
                    : kSteps * points * (kProduct * std::min(points, 2.5 * rank) + 4 * kValue);
  draws = std::max(kFewestDraws, 4 / (rank * square(precision)));
}

double framing_share(const Population& population, double precision) {
  const JointEffort joint(population.rows(), population.features(), precision);
  return 1 - joint.solving() / (reading_seconds(population) + joint.total());
}

double theory_seconds(Index classes, Index samples_per_class, Index features, Index draws) {
  const double count = ratio(classes, 1);
  const double points = ratio(samples_per_class, 1);
  const double rank = ratio(std::min(samples_per_class, features), 1);
  const double search =
      5e-4 + 3e-10 * count * square(count) + 3e-6 * square(std::min(count, 128.0));
  const double values = points * std::min(ratio(features, 1), count * points);
  return search + count * (kValue * values + ratio(draws, 1) * exact_draw(points, rank));
}

double reading_share(const Population& population) {
  const Index features = population.features();
  const JointEffort joint(std::min(population.rows(), 3 * features / 2), features, 0.01);
  const double reading = reading_seconds(population);
  return reading / (reading + 2 * joint.total());
}

double Rounds::share_each(Index done, Index wanted) {
  // Another round may always follow.
  const double each = left_ / (std::max(likely_, ratio(wanted, 1)) * 1.15 - ratio(done, 1));
  left_ -= each * ratio(wanted - done, 1);
  return each;
}

}  // namespace popgeom

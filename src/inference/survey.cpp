// Distances to a few landmark rows rule out most pairs, by the triangle inequality.
#include "inference/survey.hpp"

#include <array>
#include <cmath>

#include "core/random.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kLandmarks = 4;
constexpr Index kPairsForScale = 101;
constexpr double kNearlySame = 0.01;  // Of the usual distance within a class.
constexpr double kOutlying = 4;       // Times the usual distance to the nearest landmark.
constexpr Index kMostCandidates = 2000;

using Place = std::array<double, kLandmarks>;

double from_products(const Population& population, Index a, Index b) {
  const Matrix<double>& gram = population.products().gram;
  const Index i = population.stored_row(a);
  const Index j = population.stored_row(b);
  return std::sqrt(std::max(0.0, (gram(i, i) + gram(j, j)) * (1 - 1e-14) - 2 * gram(i, j)));
}

class Distances {
 public:
  // From each of `rows`.
  Distances(const Population& population, std::vector<Index> rows)
      : population_(population), rows_(std::move(rows)) {
    if (!population.has_features()) return;
    values_ = Matrix<double>(std::ssize(rows_), population.features());
    population.read(rows_, 0, values_);
  }

  Place to(Index row) const {
    Place place{};
    Matrix<double> own(2, values_.cols());
    if (population_.has_features()) population_.read({&row, 1}, 0, own.view().row_range(0, 1));
    for (Index k = 0; k < std::ssize(rows_); ++k) {
      if (!population_.has_features()) {
        place[k] = from_products(population_, rows_[k], row);
        continue;
      }
      std::ranges::copy(own.row(0), own.row(1).begin());
      add_scaled(own.row(1), -1, values_.row(k));
      place[k] = std::sqrt(squared_norm(own.row(1)));
    }
    return place;
  }

 private:
  const Population& population_;
  std::vector<Index> rows_;
  Matrix<double> values_;
};

double distance(const Population& population, Index a, Index b) {
  return population.has_features() ? Distances(population, {a}).to(b)[0]
                                   : from_products(population, a, b);
}

double usual_distance_within(const Population& population, const Classes& classes) {
  Random random(0, "pairs of rows");
  std::vector<double> distances;
  for (Index k = 0; k < kPairsForScale; ++k) {
    const Index row = random.below(classes.rows());
    const auto members = classes.members(classes.of(row));
    const Index other = members[random.below(std::ssize(members))];
    if (other != row) distances.push_back(distance(population, row, other));
  }
  return distances.empty() ? 0 : upper_median(std::move(distances));
}

std::vector<Index> originals(const Population& population, const Classes& classes,
                             std::span<const Place> places, const Job& job) {
  const double reach = kNearlySame * usual_distance_within(population, classes);
  std::vector<Index> order = all_indices(classes.rows());
  std::ranges::sort(order, {}, [&](Index row) { return places[row][0]; });
  std::vector<std::vector<Index>> groups;
  std::vector<Place> group_places;
  for (const Index row : order) {
    const Place& place = places[row];
    const double slack = reach + 1e-7 * place[0];
    Index found = -1;
    const Index last = std::ssize(groups) - 1;
    for (Index g = last; g >= 0 && g > last - kMostCandidates && found < 0; --g) {
      const Place& other = group_places[g];
      if (place[0] - other[0] > slack) break;
      double apart = 0;
      for (Index k = 1; k < kLandmarks; ++k) apart = std::max(apart, std::abs(place[k] - other[k]));
      if (apart <= slack && distance(population, row, groups[g][0]) <= reach) found = g;
    }
    if (found >= 0) {
      groups[found].push_back(row);
    } else {
      groups.push_back({row});
      group_places.push_back(place);
    }
    if (row % 256 == 0) job.checkpoint();
  }
  std::vector<Index> result = all_indices(classes.rows());
  for (const auto& group : groups) {
    // Equal rows under several labels, such as silent trials, are equal by chance.
    const auto differs = [&](Index row) { return classes.of(row) != classes.of(group[0]); };
    if (std::ranges::any_of(group, differs)) continue;
    for (const Index row : group) result[row] = std::ranges::min(group);
  }
  return result;
}

}  // namespace

RowSurvey survey_rows(const Population& population, const Classes& classes, const Job& job) {
  const std::vector<Index> landmarks = Random(0, "landmarks").sample(classes.rows(), kLandmarks);
  const Distances from_landmarks(population, landmarks);
  std::vector<Place> places(classes.rows());
  std::vector<double> nearest(classes.rows(), kInfinity);
  job.parallel_ranges(classes.rows(), 64, [&](Index first, Index count) {
    for (Index row = first; row < first + count; ++row) {
      places[row] = from_landmarks.to(row);
      for (Index k = 0; k < std::ssize(landmarks); ++k) {
        if (landmarks[k] != row) nearest[row] = std::min(nearest[row], places[row][k]);
      }
    }
  });
  RowSurvey survey{.original = originals(population, classes, places, job)};
  const double usual = upper_median(nearest);
  for (Index row = 0; usual > 0 && row < classes.rows(); ++row) {
    if (nearest[row] > kOutlying * usual) survey.outlying.push_back(row);
  }
  // Where many rows are that far, they are a class or a condition, and no accident.
  if (10 * std::ssize(survey.outlying) > classes.rows()) survey.outlying.clear();
  return survey;
}

}  // namespace popgeom

// Two passes over each class: one for its mean, one for the distances to it.
#include "compare/prototypes.hpp"

#include "stats/summary.hpp"

namespace popgeom {
namespace {

POPGEOM_VECTORISED void add_difference(std::span<double> total, double weight,
                                       std::span<const double> a, std::span<const double> b) {
  for (std::size_t j = 0; j < total.size(); ++j) total[j] += weight * (a[j] - b[j]);
}

}  // namespace

void RunningMean::add(std::span<const double> vector, double weight) {
  if (origin_.empty()) {
    origin_.assign(vector.begin(), vector.end());
    total_.resize(vector.size());
  }
  add_difference(total_, weight, vector, origin_);
  weight_ += weight;
}

void RunningMean::write(std::span<double> mean) const {
  for (std::size_t j = 0; j < mean.size(); ++j) mean[j] = origin_[j] + total_[j] / weight_;
}

Prototypes::Prototypes(const Points& points, const Classes& classes, const Job& job)
    : means(classes.count(), points.features()),
      grand_mean(points.features()),
      row_distances(points.rows()) {
  Matrix<double> placed(means.rows(), means.cols());
  job.parallel_for(classes.count(), [&](Index c) {
    const auto members = classes.members(c);
    RunningMean mean;
    for_each_row(points, members, job, [&](Index, std::span<double> row) { mean.add(row); });
    mean.write(means.row(c));
    mean.write(placed.row(c));
    require(points.place(placed.row(c)), "the class of row ", members.front(),
            " (counting from 0) has a mean of zero, so its prototype has no cosine distance: use "
            "Euclidean distance (distance=\"euclidean\", --distance euclidean)");
    for_each_row(points, members, job, [&](Index i, std::span<double> row) {
      points.place(row);
      row_distances[members[i]] = points.distance(row, placed.row(c));
    });
    job.advance(ratio(classes.size(c), classes.rows()));
  });
  RunningMean all;
  for (Index c = 0; c < classes.count(); ++c) {
    all.add(means.row(c), static_cast<double>(classes.size(c)));
  }
  all.write(grand_mean);
  distances = pairwise(classes.count(), job, [&](Index i, Index j) {
    return points.distance(placed.row(i), placed.row(j));
  });
}

std::vector<double> prototype_shifts(const Points& points, const Prototypes& before,
                                     const Prototypes& after) {
  std::vector<double> shifts;
  for (Index c = 0; c < before.means.rows(); ++c) {
    Matrix<double> from(before.means.view().row_range(c, 1));
    Matrix<double> to(after.means.view().row_range(c, 1));
    points.place(from.row(0));
    points.place(to.row(0));
    shifts.push_back(points.distance(from.row(0), to.row(0)));
  }
  return shifts;
}

}  // namespace popgeom

// Projects the central classes' span out of all points, and gives each such class an axis of its
// own.
#include "capacity/central_classes.hpp"

#include <cmath>

#include "core/random.hpp"
#include "linalg/products.hpp"
#include "solver/cone.hpp"
#include "stats/summary.hpp"

namespace popgeom {

Matrix<double> with_central_classes_set_aside(const Frame& frame, const Job& job) {
  const Index count = frame.points.rows();
  const Index rank = frame.rank();
  const auto points = frame.cone ? frame.cone->directions() : frame.points.view();
  const auto length = [&](Index i) { return frame.cone ? frame.cone->lengths()[i] : 1; };
  Matrix<double> centres(frame.classes, rank, 0.0);
  double longest = 0;
  for (Index i = 0; i < count; ++i) {
    add_scaled(centres.row(frame.class_of[i]),
               length(i) * frame.weights[i] * static_cast<double>(frame.classes), points.row(i));
    longest = std::max(longest, square(length(i)) * squared_norm(points.row(i)));
  }
  const double floor = kSquaredResolution * longest;
  std::vector<Index> central = all_indices(frame.classes);
  std::erase_if(central, [&](Index c) { return squared_norm(centres.row(c)) > floor; });
  if (central.empty() || std::ssize(central) == frame.classes) return {};

  Matrix<double> result(count, rank + std::ssize(central), 0.0);
  std::vector<double> members;
  for (Index i = 0; i < count; ++i) {
    std::vector<double> point(rank);
    add_scaled(point, length(i), points.row(i));
    const auto place = std::ranges::find(central, frame.class_of[i]);
    if (place == central.end()) {
      std::ranges::copy(point, result.row(i).begin());
    } else {
      result(i, rank + (place - central.begin())) = 1;
      members.insert(members.end(), point.begin(), point.end());
    }
  }
  Matrix<double> axes = gram(
      job, transposed(MatrixView<double>{members.data(), std::ssize(members) / rank, rank, rank}));
  const std::vector<double> scatter = symmetric_eigen(axes);
  const Index spanned = scatter.end() - std::ranges::upper_bound(scatter, floor);
  const auto span = axes.view().row_range(rank - spanned, spanned);
  const auto others = result.view().col_range(0, rank);
  Matrix<double> along(count, spanned);
  multiply(job, others, transposed(span), along);
  multiply(job, along, span, others, -1, 1);
  for (Index i = 0; i < count; ++i) {
    if (squared_norm(others.row(i)) <= floor) scale(others.row(i), 0);
  }
  return result;
}

}  // namespace popgeom

// Cosine distance needs only each class's mean and spread. Euclidean distance needs every pair.
#include "compare/class_distances.hpp"

#include "compare/prototypes.hpp"
#include "linalg/blas.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kTile = 512;
constexpr Index kDistanceWidth = 1024;

Matrix<double> cosine_means(const Points& points, const Classes& classes, const Job& job) {
  Matrix<double> centres(classes.count(), points.features());
  std::vector<double> spreads(classes.count());
  job.parallel_for(classes.count(), [&](Index c) {
    RunningMean centre;
    for_each_row(points, classes.members(c), job, [&](Index, std::span<double> row) {
      points.place(row);
      centre.add(row);
    });
    centre.write(centres.row(c));
    for_each_row(points, classes.members(c), job, [&](Index, std::span<double> row) {
      points.place(row);
      spreads[c] += points.distance(row, centres.row(c)) * ratio(1, classes.size(c));
    });
    job.advance(ratio(classes.size(c), classes.rows()));
  });
  Matrix<double> result = pairwise(classes.count(), job, [&](Index i, Index j) {
    return points.distance(centres.row(i), centres.row(j)) + spreads[i] + spreads[j];
  });
  for (Index c = 0; c < classes.count(); ++c) result(c, c) = 2 * spreads[c];
  return result;
}

// Turns one row of products into distances.
POPGEOM_VECTORISED void to_distances(std::span<double> products, double own_norm,
                                     std::span<const double> norms) {
  for (std::size_t j = 0; j < products.size(); ++j) {
    const double both = own_norm + norms[j];
    const double squared = both - 2 * products[j];
    // The root would blow the rounding of a duplicate's distance up to 1e-8.
    products[j] = squared > 1e-14 * both ? std::sqrt(squared) : 0;
  }
}

// Distances from the rows `left` to the rows `right`, measured about the first of `left`, which is
// in or near their class.
Matrix<double> distance_tile(const Points& points, std::span<const Index> left,
                             std::span<const Index> right, const Job& job) {
  const Index width = std::min(kDistanceWidth, points.features());
  const Index height = std::ssize(left);
  Matrix<double> buffer(height + std::ssize(right), width);
  std::vector<double> norms(buffer.rows());
  Matrix<double> tile(height, std::ssize(right));
  for (Index col = 0; col < points.features(); col += width) {
    const auto both = buffer.view().col_range(0, std::min(width, points.features() - col));
    points.read(left, col, both.row_range(0, height));
    points.read(right, col, both.row_range(height, tile.cols()));
    for (Index i = both.rows - 1; i >= 0; --i) {
      add_scaled(both.row(i), -1, both.row(0));
      norms[i] += squared_norm(both.row(i));
    }
    gemm(both.row_range(0, height), transposed(both.row_range(height, tile.cols())), tile, 1,
         col == 0 ? 0 : 1);
    job.checkpoint();
  }
  for (Index i = 0; i < height; ++i) {
    to_distances(tile.row(i), norms[i], std::span(norms).subspan(height));
  }
  return tile;
}

Matrix<double> euclidean_means(const Points& points, const Classes& classes, const Job& job) {
  std::vector<Index> order;
  for (Index c = 0; c < classes.count(); ++c) {
    order.insert(order.end(), classes.members(c).begin(), classes.members(c).end());
  }
  const Index rows = points.rows();
  const auto stretch = [&](Index first) {
    return std::span(order).subspan(first, std::min(kTile, rows - first));
  };
  // Each strip of rows sums its distances to earlier rows, by its own classes and all others.
  std::vector<Matrix<double>> strips((rows + kTile - 1) / kTile);
  job.parallel_for(std::ssize(strips), [&](Index task) {
    const Index strip = std::ssize(strips) - 1 - task;
    const auto left = stretch(strip * kTile);
    const Index first_class = classes.of(left.front());
    Matrix<double> sums(classes.of(left.back()) + 1 - first_class, classes.count(), 0);
    for (Index other = 0; other <= strip; ++other) {
      const auto right = stretch(other * kTile);
      const Matrix<double> tile = distance_tile(points, left, right, job);
      for (Index j = 0, end = 0; j < tile.cols(); j = end) {
        const Index c = classes.of(right[j]);
        while (end < tile.cols() && classes.of(right[end]) == c) ++end;
        for (Index i = other == strip ? j + 1 : 0; i < tile.rows(); ++i) {
          const Index stop = other == strip ? std::min(end, i) : end;
          sums(classes.of(left[i]) - first_class, c) += sum(tile.row(i).subspan(j, stop - j));
        }
      }
      job.advance(ratio(2, std::ssize(strips) * (std::ssize(strips) + 1)));
    }
    strips[strip] = std::move(sums);
  });
  Matrix<double> result(classes.count(), classes.count(), 0);
  for (Index strip = 0; strip < std::ssize(strips); ++strip) {
    for (Index i = 0; i < strips[strip].rows(); ++i) {
      const Index a = classes.of(order[strip * kTile]) + i;
      for (Index b = 0; b <= a; ++b) {
        const double share = strips[strip](i, b) * ratio(1, classes.size(a) * classes.size(b));
        result(a, b) += share;
        result(b, a) += share;
      }
    }
  }
  return result;
}

}  // namespace

Matrix<double> class_distances(const Points& points, const Classes& classes, const Job& job) {
  return points.kind() == Distance::kCosine ? cosine_means(points, classes, job)
                                            : euclidean_means(points, classes, job);
}

}  // namespace popgeom

// A triangle is taken in strips, each of which stops at the diagonal.
#include "solver/point_products.hpp"

#include "linalg/products.hpp"
#include "linalg/vectors.hpp"

namespace popgeom {

PointProducts::PointProducts(MatrixView<const double> points)
    : points_(points), triangular_(points.rows >= points.cols) {
  for (Index i = 0; triangular_ && i < points.cols; ++i) {
    triangular_ = points(i, i) != 0 && max_abs(points.row(i).subspan(i + 1)) == 0;
  }
}

void PointProducts::mix(const Job& job, MatrixView<const double> weights, MatrixView<double> out,
                        double alpha, double beta) const {
  if (!triangular_) return multiply(job, weights, points_, out, alpha, beta);
  job.parallel_ranges(points_.cols, kTriangleBlock, [&](Index first, Index count) {
    const Index below = points_.rows - first;
    gemm(weights.col_range(first, below), points_.block(first, first, below, count),
         out.col_range(first, count), alpha, beta);
  });
}

void PointProducts::heights(const Job& job, MatrixView<const double> vectors,
                            MatrixView<double> out) const {
  if (!triangular_) return multiply(job, vectors, transposed(points_), out);
  job.parallel_ranges(points_.rows, kTriangleBlock, [&](Index first, Index count) {
    const Index depth = std::min(points_.cols, first + count);
    gemm(vectors.col_range(0, depth), transposed(points_.block(first, 0, count, depth)),
         out.col_range(first, count));
  });
}

}  // namespace popgeom

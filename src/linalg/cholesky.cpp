// Blocked by panels: LAPACK on the diagonal block, and threads across the rows below it.
#include "linalg/cholesky.hpp"

#include <array>
#include <cmath>
#include <iterator>

#include "core/random.hpp"
#include "linalg/products.hpp"
#include "linalg/thin_products.hpp"
#include "linalg/vectors.hpp"

namespace popgeom {
namespace {

constexpr Index kPanel = 192;
constexpr Index kRowsPerTask = 96;
// A pivot's least share of the largest diagonal entry left, which bounds the growth of errors.
constexpr double kPivotShare = 0.1;

template <class T>
bool cholesky_of(const Job& job, MatrixView<T> matrix) {
  for (Index k = 0; k < matrix.rows; k += kPanel) {
    const Index width = std::min(kPanel, matrix.rows - k);
    const Index below = matrix.rows - k - width;
    const auto diagonal = matrix.block(k, k, width, width);
    if (!potrf(diagonal)) return false;
    if (below == 0) break;
    const auto panel = matrix.block(k + width, k, below, width);
    job.parallel_ranges(below, kRowsPerTask, [&](Index first, Index count) {
      divide_right(panel.row_range(first, count), transposed(diagonal));
    });
    lower_gram(job, panel, matrix.block(k + width, k + width, below, below), T{-1}, T{1});
  }
  return true;
}

// It is upper triangular, so each strip starts at the diagonal, and what lies before is not set.
Matrix<float> transposed_inverse(const Job& job, MatrixView<const float> factor) {
  const Index n = factor.rows;
  Matrix<float> upper(n, n);
  job.parallel_ranges(n, kPanel, [&](Index first, Index count) {
    const auto strip = upper.view().block(first, first, count, n - first);
    for (Index i = 0; i < count; ++i) {
      std::ranges::fill(strip.row(i), 0.0F);
      strip(i, i) = 1;
    }
    divide_right(strip, transposed(factor.block(first, first, n - first, n - first)));
  });
  return upper;
}

class Pivoting {
 public:
  Pivoting(const Entries& entries, std::span<const double> floor, Index max_rank)
      : entries_(entries),
        rows_(std::ssize(floor)),
        floor_(floor),
        factor_(rows_, std::min(max_rank, rows_)),
        order_(all_indices(rows_)),
        left_(rows_) {
    for (Index i = 0; i < rows_; ++i) entries(i, {&i, 1}, {&left_[i], 1});
  }

  // False once no pivot is left.
  bool add_panel(const Job& job) {
    double largest = 0;
    for (Index k = rank_; k < rows_; ++k) {
      const Index row = order_[k];
      if (left_[row] > floor_[row]) largest = std::max(largest, left_[row]);
    }
    if (largest == 0 || rank_ == factor_.cols()) return false;
    const auto usable = [&](Index row, double left) {
      return left > floor_[row] && left >= kPivotShare * largest;
    };
    std::vector<Index> candidates;
    std::copy_if(order_.begin() + rank_, order_.end(), std::back_inserter(candidates),
                 [&](Index row) { return usable(row, left_[row]); });
    std::ranges::sort(candidates);
    candidates.resize(std::min(std::ssize(candidates), kPanel));
    bring_forward(candidates);

    // Factor the candidates' block, passing over those that earlier ones explain.
    const Index count = std::ssize(candidates);
    Matrix<double> block(count, count);
    schur_complement(rank_, candidates, block);
    Matrix<double> columns(count, count, 0.0);
    std::vector<Index> kept;
    std::vector<Index> pivots;
    for (Index c = 0; c < count && rank_ + std::ssize(kept) < factor_.cols(); ++c) {
      const Index size = std::ssize(kept);
      const auto row = columns.row(c).first(size);
      const double left = block(c, c) - squared_norm(row);
      left_[candidates[c]] = block(c, c);
      if (!usable(candidates[c], left)) continue;
      const double pivot = columns(c, size) = std::sqrt(left);
      const auto below = block.row(c).subspan(c + 1);
      if (size > 0 && !below.empty()) {
        gemv(columns.view().block(c + 1, 0, std::ssize(below), size), row, below, -1, 1);
      }
      for (Index i = c + 1; i < count; ++i) columns(i, size) = block(c, i) / pivot;
      kept.push_back(c);
      pivots.push_back(candidates[c]);
    }
    bring_forward(pivots);
    const Index size = std::ssize(pivots);
    Matrix<double> triangle(size, size);
    for (Index k = 0; k < size; ++k)
      std::ranges::copy(columns.row(kept[k]).first(size), triangle.row(k).begin());
    if (size > 0) fill_columns(job, pivots, triangle);
    return true;
  }

  PivotedCholesky finish(const Job& job) {
    while (rank_ > 1 && last_pivot_is_rounding()) --rank_;
    job.parallel_ranges(rank_, kRowsPerTask, [&](Index first, Index count) {
      for (Index i = first; i < first + count; ++i) {
        std::ranges::fill(factor_.row(i).first(rank_).subspan(i + 1), 0.0);
      }
    });
    if (rank_ < factor_.cols()) factor_ = Matrix<double>(factor_.view().col_range(0, rank_));
    return {std::move(factor_), std::move(order_)};
  }

 private:
  // What a row adds to the earlier ones holds their rounding too, as where features sum to zero.
  bool last_pivot_is_rounding() const {
    const Index last = rank_ - 1;
    std::vector<double> mix(factor_.row(last).begin(), factor_.row(last).begin() + last);
    back_substitute(factor_, mix);
    double rounding = floor_[order_[last]];
    for (Index k = last - 1; k >= 0; --k) rounding += mix[k] * mix[k] * floor_[order_[k]];
    return factor_(last, last) * factor_(last, last) <= rounding;
  }

  void bring_forward(std::span<const Index> rows) {
    for (Index k = 0; k < std::ssize(rows); ++k) {
      const Index to = rank_ + k;
      const Index from = std::find(order_.begin() + to, order_.end(), rows[k]) - order_.begin();
      if (from == to) continue;
      std::swap(order_[to], order_[from]);
      std::ranges::swap_ranges(factor_.row(to).first(rank_), factor_.row(from).first(rank_));
    }
  }

  // For the rows from place `first` on, against `columns`, which have been brought forward.
  void schur_complement(Index first, std::span<const Index> columns, MatrixView<double> out) {
    for (Index i = 0; i < out.rows; ++i) entries_(order_[first + i], columns, out.row(i));
    gemm(factor_.view().block(first, 0, out.rows, rank_),
         transposed(factor_.view().block(rank_, 0, out.cols, rank_)), out, -1, 1);
  }

  void fill_columns(const Job& job, std::span<const Index> pivots, MatrixView<double> triangle) {
    const Index size = triangle.rows;
    for (Index i = 0; i < size; ++i) std::ranges::copy(triangle.row(i), &factor_(rank_ + i, rank_));
    const Index start = rank_ + size;
    job.parallel_ranges(rows_ - start, kRowsPerTask, [&](Index first, Index count) {
      const auto out = factor_.view().block(start + first, rank_, count, size);
      schur_complement(start + first, pivots, out);
      divide_right(out, transposed(triangle));
      for (Index i = 0; i < count; ++i)
        left_[order_[start + first + i]] -= squared_norm(out.row(i));
    });
    rank_ += size;
  }

  const Entries& entries_;
  Index rows_;
  std::span<const double> floor_;
  Matrix<double> factor_;
  std::vector<Index> order_;
  std::vector<double> left_;
  Index rank_ = 0;
};

}  // namespace

bool cholesky(const Job& job, MatrixView<double> matrix) { return cholesky_of(job, matrix); }
bool cholesky(const Job& job, MatrixView<float> matrix) { return cholesky_of(job, matrix); }

// It holds the squared lengths of the columns of the factor's inverse. Those are found a few at a
// time and by products alone, which run several times as fast as BLAS's divisions.
std::vector<double> inverse_diagonal(const Job& job, MatrixView<const float> factor) {
  constexpr Index kStep = 2 * kFloatsInLine;
  const Index n = factor.rows;
  Matrix<float> inverses(n, kStep, 0);  // Of the diagonal blocks.
  job.parallel_ranges(n, kStep, [&](Index first, Index count) {
    for (Index i = 0; i < count; ++i) inverses(first + i, i) = 1;
    divide_right(inverses.view().block(first, 0, count, count),
                 factor.block(first, first, count, count));
  });
  std::vector<double> diagonal(n);
  job.parallel_ranges(n, kStep, [&](Index first, Index count) {
    Matrix<float> columns(n - first, kStep);
    Matrix<float> pushed(kStep, kStep);
    std::copy_n(&inverses(first, 0), count * kStep, columns.data());
    for (Index row = first + kStep; row < n; row += kStep) {
      const Index height = std::min(kStep, n - row);
      const auto own = pushed.view().row_range(0, height);
      multiply_thin(job, factor.block(row, first, height, row - first),
                    columns.view().row_range(0, row - first), own);
      multiply_thin(job, inverses.view().block(row, 0, height, height), own,
                    columns.view().row_range(row - first, height), -1);
    }
    std::array<float, kStep> squares{};
    for (Index i = 0; i < columns.rows(); ++i) {
      for (Index j = 0; j < kStep; ++j) squares[j] += columns(i, j) * columns(i, j);
    }
    std::copy_n(squares.begin(), count, &diagonal[first]);
  });
  return diagonal;
}

void invert_from_factor(const Job& job, MatrixView<float> factor) {
  const Index n = factor.rows;
  const Matrix<float> upper = transposed_inverse(job, factor);
  job.parallel_ranges(n, kPanel, [&](Index first, Index count) {
    gemm(upper.view().block(first, first, count, n - first),
         transposed(upper.view().block(0, first, first + count, n - first)),
         factor.block(first, 0, count, first + count));
  });
  mirror_lower(job, factor);
}

void back_substitute(MatrixView<const double> lower, std::span<double> x) {
  for (Index k = std::ssize(x) - 1; k >= 0; --k) {
    x[k] /= lower(k, k);
    add_scaled(x.first(k), -x[k], lower.row(k));
  }
}

PivotedCholesky pivoted_cholesky(const Job& job, MatrixView<const double> matrix,
                                 std::span<const double> floor, Index max_rank) {
  const auto entries = [&](Index row, std::span<const Index> columns, std::span<double> out) {
    for (std::size_t j = 0; j < out.size(); ++j) out[j] = matrix(row, columns[j]);
  };
  return pivoted_cholesky(job, entries, floor, max_rank);
}

PivotedCholesky pivoted_cholesky(const Job& job, const Entries& entries,
                                 std::span<const double> floor, Index max_rank) {
  Pivoting pivoting(entries, floor, max_rank);
  while (pivoting.add_panel(job)) job.checkpoint();
  return pivoting.finish(job);
}

}  // namespace popgeom

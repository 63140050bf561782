// Lanczos with full reorthogonalisation, run once for each pair, since one run cannot see the
// second copy of a repeated eigenvalue.
#include "linalg/lanczos.hpp"

#include <cmath>

#include "core/random.hpp"
#include "linalg/blas.hpp"
#include "linalg/vectors.hpp"

namespace popgeom {
namespace {

constexpr double kResidualShare = 1e-12;  // Of the residual, as a share of the trace.
constexpr Index kStepsBetweenChecks = 16;
// Only eigenvalues too close for the data to tell apart need more, and any mix of those will do.
constexpr Index kLanczosSteps = 512;

// Twice, since once leaves as much of the basis as cancelled.
void remove_span(MatrixView<const double> basis, std::span<double> vector) {
  for (int pass = 0; pass < 2; ++pass) {
    for (Index i = 0; i < basis.rows; ++i) {
      add_scaled(vector, -dot(basis.row(i), vector), basis.row(i));
    }
  }
}

// Finds pair `found` at right angles to the earlier ones. False if nothing is left but rounding.
bool add_pair(const Job& job, MatrixView<const double> matrix, double noise, Index found,
              Eigenpairs& pairs) {
  const Index most = std::min(kLanczosSteps, matrix.rows - found);
  Matrix<double> basis(found + most + 1, matrix.rows);
  std::copy_n(pairs.vectors.data(), found * matrix.rows, basis.data());
  Random(0, "lanczos", found).fill_normal(basis.row(found));
  remove_span(basis.view().row_range(0, found), basis.row(found));
  normalise(basis.row(found));
  Matrix<double> tridiagonal(most + 1, most, 0);
  for (Index step = 0;; ++step) {
    const auto current = basis.row(found + step);
    const auto next = basis.row(found + step + 1);
    job.parallel_ranges(matrix.rows, 256, [&](Index first, Index count) {
      gemv(matrix.row_range(first, count), current, next.subspan(first, count));
    });
    tridiagonal(step, step) = dot(current, next);
    remove_span(basis.view().row_range(0, found + step + 1), next);
    const double length = tridiagonal(step + 1, step) = normalise(next);
    const bool last = length <= noise || step + 1 == most;
    if (!last && (step + 1) % kStepsBetweenChecks != 0) continue;
    Matrix<double> ritz(tridiagonal.view().block(0, 0, step + 1, step + 1));
    const double value = symmetric_eigen(ritz).back();
    if (!last && length * std::abs(ritz(step, step)) > noise) continue;
    if (value <= noise) return false;
    pairs.values[found] = value;
    gemv(transposed(basis.view().row_range(found, step + 1)), ritz.row(step),
         pairs.vectors.row(found));
    return true;
  }
}

}  // namespace

Eigenpairs leading_eigenpairs(const Job& job, MatrixView<const double> matrix, Index count) {
  Eigenpairs pairs{std::vector<double>(count), Matrix<double>(count, matrix.rows, 0)};
  double trace = 0;
  for (Index i = 0; i < matrix.rows; ++i) trace += matrix(i, i);
  for (Index found = 0; found < std::min(count, matrix.rows); ++found) {
    // A random start has little of the leading vector, and must not be taken for the end.
    const double noise = kResidualShare * trace / std::sqrt(static_cast<double>(matrix.rows));
    if (!add_pair(job, matrix, noise, found, pairs)) break;
  }
  return pairs;
}

}  // namespace popgeom

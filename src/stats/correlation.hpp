// Correlations of two samples, and of two distance matrices.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "popgeom/job.hpp"

namespace popgeom {

// Computed values that agree to this share of their size differ only by rounding.
inline constexpr double kRoundingShare = 1e-12;

struct Correlation {
  double value = 0;
  double p = 1;
  Index permutations = 0;
};

// With a two-sided p. None for fewer than three pairs, or if either sample is constant.
std::optional<Correlation> pearson(std::vector<double> x, std::vector<double> y);

// A symmetric matrix's entries off the diagonal, replaced by their ranks, centred and scaled so
// that one triangle has unit length. Ties share their mean rank. None if all tie.
std::optional<Matrix<double>> standard_ranks(MatrixView<const double> distances, const Job& job);

// Mantel's test on two results of standard_ranks: Spearman's correlation, and the share of joint
// reorderings of one matrix's rows and columns that reach it. Up to seven rows, all are tried.
Correlation mantel(MatrixView<const double> a, MatrixView<const double> b, Index permutations,
                   std::uint64_t seed, const Job& job);

}  // namespace popgeom

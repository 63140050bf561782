// Products with one short side. BLAS first copies both factors into an order of its own, which for
// these shapes takes as long as multiplying them, so these loops read the numbers where they lie.
#pragma once

#include "popgeom/job.hpp"

namespace popgeom {

// The loops have a form for each width of vector. Narrower processors are left to BLAS.
enum class VectorWidth { kNarrow, kAvx2, kAvx512 };
VectorWidth vector_width();

// c = alpha a b + beta c, where b has a few dozen columns at most, in whole cache lines.
inline constexpr Index kFloatsInLine = 16;
void multiply_thin(const Job& job, MatrixView<const float> a, MatrixView<const float> b,
                   MatrixView<float> c, float alpha = 1, float beta = 0,
                   VectorWidth width = vector_width());

// Adds the products of `rows` to the lower triangle of `sums`, on the calling thread.
void add_row_products(MatrixView<const double> rows, MatrixView<double> sums,
                      VectorWidth width = vector_width());

}  // namespace popgeom

// Products with one short side. BLAS first copies both factors into an order of its own, which for
// these shapes takes as long as multiplying them, so these loops read the numbers where they lie.
#pragma once

#include "popgeom/job.hpp"

namespace popgeom {

// The loops have a form for each width of vector. Narrower processors are left to BLAS.
enum class VectorWidth { kNarrow, kAvx2, kAvx512 };
VectorWidth vector_width();

// out = few large', for a few dozen rows at most.
void multiply_few(const Job& job, MatrixView<const float> few, MatrixView<const float> large,
                  MatrixView<float> out, VectorWidth width = vector_width());

// Adds the products of `rows` to the lower triangle of `sums`, on the calling thread.
void add_row_products(MatrixView<const double> rows, MatrixView<double> sums,
                      VectorWidth width = vector_width());

}  // namespace popgeom

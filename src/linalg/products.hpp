// Matrix products spread over a Job's threads, one BLAS call a tile.
#pragma once

#include "linalg/blas.hpp"
#include "popgeom/job.hpp"

namespace popgeom {

// c = alpha a b + beta c.
void multiply(const Job& job, Operand<double> a, Operand<double> b, MatrixView<double> c,
              double alpha = 1, double beta = 0);
void multiply(const Job& job, Operand<float> a, Operand<float> b, MatrixView<float> c,
              float alpha = 1, float beta = 0);

// The lower triangle of c = alpha a a' + beta c.
void lower_gram(const Job& job, Operand<double> a, MatrixView<double> c, double alpha = 1,
                double beta = 0);
void lower_gram(const Job& job, Operand<float> a, MatrixView<float> c, float alpha = 1,
                float beta = 0);

// Copies the lower triangle onto the upper.
void mirror_lower(const Job& job, MatrixView<double> matrix);
void mirror_lower(const Job& job, MatrixView<float> matrix);

// a a', whole.
Matrix<double> gram(const Job& job, Operand<double> a);

}  // namespace popgeom

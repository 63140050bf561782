// The seam to BLAS and LAPACK. A plain CMake build links linked_blas.cpp; the Python module defines
// this function from SciPy's routines.
#pragma once

namespace popgeom {

// The address of a routine such as "dgemm", with Fortran's conventions and 32-bit integers.
void* blas_routine(const char* name);

}  // namespace popgeom

// BLAS and LAPACK routines from the library that CMake found.
#include <map>
#include <string_view>

#include "linalg/blas_provider.hpp"

#define POPGEOM_ROUTINES(X) \
  X(dgemm)                  \
  X(sgemm)                  \
  X(dsyrk)                  \
  X(ssyrk)                  \
  X(dtrsm) X(strsm) X(dpotrf) X(spotrf) X(dgemv) X(dtrsv) X(dsyevd) X(dlatrd) X(dsyr2k) X(dsterf)

// Only the addresses are taken here; blas.cpp knows the arguments.
#define POPGEOM_DECLARE(name) extern "C" void name##_();
POPGEOM_ROUTINES(POPGEOM_DECLARE)

void* popgeom::blas_routine(const char* name) {
#define POPGEOM_ENTRY(name) {#name, reinterpret_cast<void*>(&name##_)},
  static const std::map<std::string_view, void*> routines{POPGEOM_ROUTINES(POPGEOM_ENTRY)};
  return routines.at(name);
}

// Hot loops are compiled for several instruction sets, and the loader picks one for the processor.
#pragma once

// Only for leaf functions that do not throw. Helpers that they call must be POPGEOM_INLINE.
#if defined(POPGEOM_DISPATCH) && defined(__x86_64__) && defined(__gnu_linux__) && \
    !defined(__clang__) && __GNUC__ >= 12
#define POPGEOM_VECTORISED \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define POPGEOM_VECTORISED
#endif

#define POPGEOM_INLINE inline __attribute__((always_inline))

// Hints to the compiler, in a form that every compiler accepts. Hot loops are compiled for several
// instruction sets, and the loader picks one for the processor.
#pragma once

// Code for one x86 instruction set, with GCC's and Clang's attributes and assembly, goes under
// this.
#if defined(POPGEOM_DISPATCH) && defined(__x86_64__) && defined(__GNUC__)
#define POPGEOM_X86_KERNELS
#endif

// Of the systems' loaders, only glibc's can choose between the clones of a function.
#if defined(POPGEOM_X86_KERNELS) && defined(__gnu_linux__)
#if defined(__clang__)
#define POPGEOM_CLONES "avx512f", "avx2", "default"
#elif __GNUC__ >= 12
#define POPGEOM_CLONES "arch=x86-64-v4", "arch=x86-64-v3", "default"
#endif
#endif

// Only for leaf functions that do not throw. Helpers that they call must be POPGEOM_INLINE. For
// Clang, they must not be templates, nor be called from another file.
#ifdef POPGEOM_CLONES
#define POPGEOM_VECTORISED __attribute__((target_clones(POPGEOM_CLONES)))
#else
#define POPGEOM_VECTORISED
#endif

#ifdef __GNUC__
#define POPGEOM_INLINE inline __attribute__((always_inline))
// The address, then optionally whether it is for writing, and how near a cache, from 0 to 3.
#define POPGEOM_PREFETCH(...) __builtin_prefetch(__VA_ARGS__)
#else
#define POPGEOM_INLINE __forceinline
#define POPGEOM_PREFETCH(address, ...) static_cast<void>(address)
#endif

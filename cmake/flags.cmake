# What each compiler is told.
if(MSVC)
  # It passes over GCC's pragmas, and is not to warn of each (4068).
  add_compile_options(/utf-8 /bigobj /wd4068)
  return()
endif()

set(popgeom_warnings -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
set(popgeom_vector_flags -fopenmp-simd -fno-math-errno -fno-trapping-math)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  # Clang warns of each loop that it leaves as it is.
  add_compile_options(-Wno-pass-failed)
  if("${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR}" STREQUAL "Linux x86_64")
    # Or it leaves out inline functions that only the clones of a private function call. The unused
    # functions of immintrin.h then need AMX to be allowed, which no loop is ever compiled to.
    list(APPEND popgeom_vector_flags -femit-all-decls -mamx-int8)
  endif()
elseif(MINGW)
  # GCC spills AVX registers as if Windows aligned the stack for them.
  add_compile_options(-Wa,-muse-unaligned-vector-move,-mbig-obj)
endif()
if(POPGEOM_SANITIZE)
  add_compile_options(-fsanitize=${POPGEOM_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${POPGEOM_SANITIZE})
endif()

# The C++ tests, and one program for each C++ benchmark and example.
find_package(GTest REQUIRED)
enable_testing()

function(popgeom_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE src)
  target_compile_options(${name} PRIVATE ${popgeom_warnings})
  target_link_libraries(${name} PRIVATE popgeom)
endfunction()

file(GLOB tests CONFIGURE_DEPENDS tests/cpp/*.cpp)
popgeom_program(popgeom_tests ${tests})
set_target_properties(popgeom_tests PROPERTIES UNITY_BUILD ${POPGEOM_UNITY})
# Optimising GoogleTest's macros takes longer than running the tests.
target_compile_options(popgeom_tests PRIVATE -O0)
target_link_libraries(popgeom_tests PRIVATE GTest::gtest_main)
add_test(NAME popgeom_tests COMMAND popgeom_tests)

file(GLOB programs CONFIGURE_DEPENDS benchmarks/*.cpp examples/cpp/*.cpp)
foreach(program ${programs})
  cmake_path(GET program STEM name)
  popgeom_program(${name} ${program})
endforeach()

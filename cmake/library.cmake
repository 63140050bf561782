# The installable C++ library: find_package(popgeom), then link popgeom::popgeom.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(BLA_SIZEOF_INTEGER 4)
find_package(LAPACK REQUIRED)

add_library(popgeom STATIC $<TARGET_OBJECTS:popgeom_objects> src/linalg/linked_blas.cpp)
add_library(popgeom::popgeom ALIAS popgeom)
target_compile_features(popgeom PUBLIC cxx_std_20)
target_include_directories(popgeom PRIVATE src PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(popgeom PRIVATE LAPACK::LAPACK Threads::Threads ${CMAKE_DL_LIBS})

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/popgeom)
write_basic_package_version_file(popgeomConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS popgeom EXPORT popgeomTargets)
install(DIRECTORY include/popgeom TYPE INCLUDE)
install(EXPORT popgeomTargets NAMESPACE popgeom:: DESTINATION ${config_dir})
install(FILES cmake/popgeomConfig.cmake ${PROJECT_BINARY_DIR}/popgeomConfigVersion.cmake
  DESTINATION ${config_dir})

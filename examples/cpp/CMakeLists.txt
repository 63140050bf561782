cmake_minimum_required(VERSION 3.22)
project(popgeom_example LANGUAGES CXX)

find_package(popgeom REQUIRED)
add_executable(segments segments.cpp)
target_link_libraries(segments PRIVATE popgeom::popgeom)

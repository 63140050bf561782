// What the binding files share. Each binds one header, and holds no logic.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstddef>
#include <span>

#include "class.hpp"
#include "popgeom/blocks.hpp"
#include "popgeom/job.hpp"
#include "popgeom/population.hpp"

namespace popgeom::bindings {

// Every function that computes lets other Python threads run meanwhile.
using ReleaseGil = nb::call_guard<nb::gil_scoped_release>;

template <class T>
using VectorArg = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using MatrixArg = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
// Matrices in results reach Python as arrays that keep the result alive.
using MatrixResult = nb::ndarray<nb::numpy, const double, nb::ndim<2>>;

template <class T>
std::span<const T> span_of(const VectorArg<T>& array) {
  return {array.data(), array.size()};
}

inline MatrixView<const double> view_of(const MatrixArg& array) {
  const auto cols = static_cast<Index>(array.shape(1));
  return {array.data(), static_cast<Index>(array.shape(0)), cols, cols};
}

// A method, because the options' fields go into every result, and the blocks are data.
template <class Options>
void set_blocks(Options& options, const Blocks& blocks) {
  options.blocks = blocks;
}

// For def_prop_ro.
template <class Result>
auto matrix_getter(Matrix<double> Result::* member) {
  return [member](const Result& result) {
    const Matrix<double>& matrix = result.*member;
    return MatrixResult(matrix.data(), {static_cast<std::size_t>(matrix.rows()),
                                        static_cast<std::size_t>(matrix.cols())});
  };
}

template <std::size_t kAxes>
using AnyArray = nb::ndarray<nb::ro, nb::ndim<kAxes>, nb::device::cpu>;

// The last two axes, `offset` elements into the array.
template <class Array>
ArrayView matrix_at(const Array& array, ElementType type, Index offset) {
  const std::size_t last = array.ndim() - 1;
  ArrayView view;
  view.data =
      static_cast<const std::byte*>(array.data()) + offset * static_cast<Index>(array.itemsize());
  view.type = type;
  view.rows = static_cast<Index>(array.shape(last - 1));
  view.cols = static_cast<Index>(array.shape(last));
  view.row_stride = array.stride(last - 1);
  view.col_stride = array.stride(last);
  return view;
}

// Runs `function` without the GIL, and hands its matrix over to NumPy.
MatrixResult computed(const std::function<Matrix<double>()>& function);

// The types that others build on, in the order in which they are bound.
void bind_job(nb::module_& module);
void bind_population(nb::module_& module);
void bind_capacity(nb::module_& module);
void bind_mean_field(nb::module_& module);
void bind_estimates(nb::module_& module);

// Any other file lists itself by holding one of these. They are bound in the order of their names.
struct Registration {
  Registration(const char* name, void (*bind)(nb::module_&));
};

}  // namespace popgeom::bindings

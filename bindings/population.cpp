// population.hpp, inner_products.hpp and classes.hpp.
#include "bindings.hpp"
#include "capacity/effort.hpp"
#include "popgeom/classes.hpp"

namespace popgeom::bindings {
namespace {

Population borrow(const AnyArray<2>& array, ElementType type) {
  return Population(matrix_at(array, type, 0), std::make_shared<const AnyArray<2>>(array));
}

}  // namespace

MatrixResult computed(const std::function<Matrix<double>()>& function) {
  auto* held = new Matrix<double>([&] {
    const nb::gil_scoped_release released;
    return function();
  }());
  const nb::capsule owner(held, [](void* p) noexcept { delete static_cast<Matrix<double>*>(p); });
  return {held->data(),
          {static_cast<std::size_t>(held->rows()), static_cast<std::size_t>(held->cols())},
          owner};
}

void bind_population(nb::module_& module) {
  nb::enum_<ElementType>(module, "ElementType")
      .value("float64", ElementType::kFloat64)
      .value("float32", ElementType::kFloat32)
      .value("float16", ElementType::kFloat16)
      .value("bfloat16", ElementType::kBFloat16)
      .value("int8", ElementType::kInt8)
      .value("int16", ElementType::kInt16)
      .value("int32", ElementType::kInt32)
      .value("int64", ElementType::kInt64)
      .value("uint8", ElementType::kUInt8)
      .value("uint16", ElementType::kUInt16)
      .value("uint32", ElementType::kUInt32)
      .value("uint64", ElementType::kUInt64);

  nb::class_<InnerProducts>(module, "InnerProducts")
      .def(nb::init<>())
      .def_prop_rw("gram", matrix_getter(&InnerProducts::gram),
                   [](InnerProducts& products, const MatrixArg& gram) {
                     products.gram = Matrix<double>(view_of(gram));
                   })
      .def_rw("offset", &InnerProducts::offset)
      .def_rw("offset_squared_norm", &InnerProducts::offset_squared_norm)
      .def_rw("rounding", &InnerProducts::rounding)
      .def_rw("rounding_peak", &InnerProducts::rounding_peak)
      .def_rw("features", &InnerProducts::features);

  nb::class_<Population>(module, "Population")
      .def(nb::init<InnerProducts>())
      .def_static("borrow", &borrow)
      .def_prop_ro("rows", &Population::rows)
      .def_prop_ro("features", &Population::features)
      .def_prop_ro("has_features", &Population::has_features)
      .def("subset", [](const Population& population,
                        const VectorArg<Index>& rows) { return population.subset(span_of(rows)); })
      .def("select_features",
           [](const Population& population, const VectorArg<Index>& columns) {
             return population.select_features(span_of(columns));
           })
      .def("reading_share", &reading_share)
      .def("condensed", &Population::condensed, ReleaseGil())
      .def("inner_products", &Population::inner_products, ReleaseGil());

  Class<InnerProductsBuilder>(module, "InnerProductsBuilder")
      .def(nb::init<Index>())
      .def("add", &InnerProductsBuilder::add, ReleaseGil())
      .def(
          "finish",
          [](InnerProductsBuilder& builder, const Job& job) {
            return Population(builder.finish(job));
          },
          ReleaseGil());

  Class<Classes>(module, "Classes")
      .def("__init__",
           [](Classes* classes, const VectorArg<Index>& labels) {
             new (classes) Classes(span_of(labels));
           })
      .def_prop_ro("count", &Classes::count)
      .def_prop_ro("smallest", &Classes::smallest)
      .def_prop_ro("largest", &Classes::largest)
      .def("sample_rows", &Classes::sample_rows);
}

}  // namespace popgeom::bindings

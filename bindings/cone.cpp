// The solvers, which the tests and benchmarks hold against outside ones. Not public.
#include "solver/cone.hpp"

#include "bindings.hpp"
#include "solver/separability.hpp"

namespace popgeom::bindings {
namespace {

void bind_cone(nb::module_& module) {
  nb::enum_<ConeMethod>(module, "ConeMethod")
      .value("automatic", ConeMethod::kAutomatic)
      .value("exact", ConeMethod::kExact)
      .value("batched", ConeMethod::kBatched);
  Class<Projections>(module, "Projections")
      .def_ro("values", &Projections::values)
      .def_prop_ro("weights", matrix_getter(&Projections::weights))
      .def_prop_ro("separated",
                   [](const Projections& result) {
                     return std::vector<bool>(result.separated.begin(), result.separated.end());
                   })
      .def_ro("solved_exactly", &Projections::solved_exactly);
  module.def(
      "project_onto_cone",
      [](const MatrixArg& points, const MatrixArg& targets, const MatrixArg& signs,
         ConeMethod method, const Job& job) {
        return Cone(Matrix<double>(view_of(points)), method, job)
            .project(view_of(targets), view_of(signs), job);
      },
      ReleaseGil());
  module.def(
      "is_separable",
      [](const MatrixArg& points, const VectorArg<double>& signs, const Job& job) {
        return is_separable(view_of(points), span_of(signs), job);
      },
      ReleaseGil());
}

const Registration kCone("cone", bind_cone);

}  // namespace
}  // namespace popgeom::bindings

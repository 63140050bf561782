// projection.hpp.
#include "popgeom/projection.hpp"

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_projection(nb::module_& module) {
  module.def("project", [](const Population& population, Index dimensions, std::uint64_t seed,
                           const Job& job) {
    return computed([&] { return project(population, dimensions, seed, job); });
  });
}

const Registration kProjection("projection", bind_projection);

}  // namespace
}  // namespace popgeom::bindings

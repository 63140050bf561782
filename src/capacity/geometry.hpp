// One manifold's mean-field geometry, and the pooling of several.
#pragma once

#include <array>

#include "capacity/class_products.hpp"
#include "capacity/shared_subspace.hpp"
#include "popgeom/mean_field.hpp"

namespace popgeom {

// So that the three measures can be treated in one loop.
struct GeometryMeasure {
  double Geometry::* value;
  double Geometry::* error;
  std::vector<double> Geometry::* effects;
  double Geometry::* sampling_error;
};
inline constexpr std::array<GeometryMeasure, 3> kGeometryMeasures{{
    {&Geometry::capacity, &Geometry::capacity_mc_se, &Geometry::capacity_effects,
     &Geometry::capacity_se},
    {&Geometry::radius, &Geometry::radius_mc_se, &Geometry::radius_effects, &Geometry::radius_se},
    {&Geometry::dimension, &Geometry::dimension_mc_se, &Geometry::dimension_effects,
     &Geometry::dimension_se},
}};

void validate(const MeanFieldOptions& options);

// A class's draws follow from its first row, or from its entry in `keys`.
MeanFieldResult mean_field(const Population& population, const Classes& classes,
                           const MeanFieldOptions& options, Search effort, const Job& job,
                           std::span<const Index> keys = {});

Geometry undefined_geometry();

// Draws are keyed by the class's first row, which its name does not change.
Geometry manifold_geometry(const Manifold& manifold, double centre_length, Index first_row,
                           const MeanFieldOptions& options, const Job& job);

// Over the classes whose values are defined.
Geometry pool_classes(std::span<const ClassGeometry> classes);

// NaN where the geometry is undefined.
double ball_capacity_of(const Geometry& geometry, double kappa);

// The inverse of a manifold's capacity without a margin, from `pairs` pairs of opposite draws.
double manifold_cost(const Manifold& manifold, double centre_length, Index pairs,
                     std::uint64_t seed, const Job& job);

// Capacity alone, at rank 0 and without a margin, which needs far fewer draws than the geometry.
double mean_field_capacity(const Population& population, const Classes& classes, Index pairs,
                           std::uint64_t seed, const Job& job);

}  // namespace popgeom

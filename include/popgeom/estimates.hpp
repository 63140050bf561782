// Both capacity theories for one labelled representation: the unit that analyses are built from.
#pragma once

#include <optional>
#include <string>

#include "popgeom/capacity.hpp"
#include "popgeom/mean_field.hpp"

namespace popgeom {

struct Representation {
  std::string name;
  Population population;
  Classes classes;
};

// As in CapacityOptions and MeanFieldOptions.
struct EstimatorOptions {
  std::uint64_t seed = 0;
  double precision = CapacityOptions().precision;
  double kappa = MeanFieldOptions().kappa;
  Index draws = MeanFieldOptions().draws;
  std::optional<Index> rank;
};

struct Estimates {
  CapacityResult capacity;
  MeanFieldResult mean_field;
};

// Something to say about each of the four main measures.
template <class T>
struct PerMeasure {
  T capacity;
  T mean_field_capacity;
  T radius;
  T dimension;
};

}  // namespace popgeom

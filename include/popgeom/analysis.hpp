// The whole analysis of one or more representations: joint capacity, mean-field geometry and the
// shuffled control, at one number of samples for each class.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "popgeom/capacity.hpp"
#include "popgeom/mean_field.hpp"

namespace popgeom {

struct Representation {
  std::string name;
  Population population;
  Classes classes;
};

struct AnalysisOptions {
  std::uint64_t seed = 0;
  // Cuts every class to at most this many rows. None: all rows or, if that leaves a representation
  // inseparable, the most at which nine dichotomies in ten are separable in every one.
  std::optional<Index> samples_per_class;
  // The same analysis with the labels permuted, which doubles the time.
  bool shuffled = true;
  // As in CapacityOptions and MeanFieldOptions.
  double precision = CapacityOptions().precision;
  double kappa = MeanFieldOptions().kappa;
  Index draws = MeanFieldOptions().draws;
  std::optional<Index> rank;
};

struct Estimates {
  CapacityResult capacity;
  MeanFieldResult mean_field;
};

// After less before. Both are estimated on the same draws, so the Monte Carlo errors are the
// differences' own, and small where the two are alike.
struct Change {
  double capacity = 0;
  double capacity_mc_se = 0;
  double mean_field_capacity = 0;
  double mean_field_capacity_mc_se = 0;
  double radius = 0;
  double radius_mc_se = 0;
  double dimension = 0;
  double dimension_mc_se = 0;
  // These sum to `capacity`. The first two are what balls would gain from the change in radius and
  // in dimension. The third is the rest: correlations, and all else that balls leave out.
  double due_to_radius = 0;
  double due_to_dimension = 0;
  double due_to_correlation = 0;
};

struct RepresentationResult : Estimates {
  std::string name;
  Index samples = 0;
  Index features = 0;
  std::optional<Estimates> shuffled;
  // From the first representation, which has none.
  std::optional<Change> change;
};

struct AnalysisResult {
  std::vector<RepresentationResult> representations;
  // The rows used of the largest class, and the rows that it has.
  Index samples_per_class = 0;
  Index samples_per_class_available = 0;
  // Where classes were cut, results are means over this many seeded subsets, and their Monte Carlo
  // errors include the choice of subset.
  Index subsets = 1;
  AnalysisOptions options;
};

// Throws std::invalid_argument unless all have the same number of classes.
AnalysisResult analyze(const std::vector<Representation>& representations,
                       const AnalysisOptions& options = {}, const Job& job = Job());

}  // namespace popgeom

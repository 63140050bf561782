// The whole analysis of one or more representations: joint capacity, mean-field geometry and the
// shuffled control, at one number of samples for each class.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "popgeom/capacity_by_size.hpp"
#include "popgeom/dichotomies.hpp"
#include "popgeom/estimates.hpp"
#include "popgeom/few_shot.hpp"
#include "popgeom/global_dimension.hpp"
#include "popgeom/intervals.hpp"
#include "popgeom/joint_geometry.hpp"
#include "popgeom/permutation_test.hpp"
#include "popgeom/simulated_capacity.hpp"

namespace popgeom {

struct AnalysisOptions : EstimatorOptions {
  // Cuts every class to at most this many rows. None: all rows or, if that leaves a representation
  // inseparable, the most at which nine dichotomies in ten are separable in every one.
  std::optional<Index> samples_per_class;
  // The same analysis with the labels permuted, which doubles the time.
  bool shuffled = true;
  // Costlier measures, each filling the result's field of the same name.
  bool simulated = false;
  bool intervals = false;
  bool permutation = false;
  bool joint_geometry = false;
  bool capacity_by_size = false;
  bool global_dimension = false;
  bool few_shot = false;
  bool one_versus_rest = false;
  bool pairwise = false;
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
  std::optional<SimulationResult> simulated;
  std::optional<Intervals> intervals;
  std::optional<PermutationTest> permutation;
  std::optional<JointGeometry> joint_geometry;
  std::optional<CapacityBySize> capacity_by_size;
  std::optional<GlobalDimension> global_dimension;
  std::optional<FewShot> few_shot;
  std::optional<DichotomyResult> one_versus_rest;
  std::optional<DichotomyResult> pairwise;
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

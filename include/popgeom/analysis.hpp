// The whole analysis of one or more representations: joint capacity, mean-field geometry and the
// shuffled control, at one size, with sampling errors and the findings that they allow.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "popgeom/estimates.hpp"
#include "popgeom/findings.hpp"
#include "popgeom/picture.hpp"
#include "popgeom/size.hpp"

namespace popgeom {

struct AnalysisOptions : EstimatorOptions {
  // The same analysis with the labels shuffled, and the test against it.
  bool shuffled = true;
  // Layers are each compared with the first. Files, areas and conditions have no order, so every
  // pair of them is compared.
  bool ordered = true;
};

// After less before. The errors are the differences' own, and small where the two are alike. Each
// `_se` takes in sampling error, and each `_mc_se` only the draws'.
struct Change {
  double capacity = 0;
  double capacity_se = 0;
  double capacity_mc_se = 0;
  double mean_field_capacity = 0;
  double mean_field_capacity_se = 0;
  double mean_field_capacity_mc_se = 0;
  double radius = 0;
  double radius_se = 0;
  double radius_mc_se = 0;
  double dimension = 0;
  double dimension_se = 0;
  double dimension_mc_se = 0;
  double center_correlation_abs = 0;
  double center_correlation_abs_se = 0;
  // These sum to `capacity`. The first two are what balls would gain from the change in radius and
  // in dimension. The third is the rest: correlations, and all else that balls leave out.
  double due_to_radius = 0;
  double due_to_dimension = 0;
  double due_to_correlation = 0;
};

struct RepresentationResult : Estimates, Size {
  std::string name;
  Index samples = 0;
  Index features = 0;
  std::uint64_t seed = 0;  // That of its draws and subsets, which other trials do not share.
  // Too narrow or degenerate to share the others' size. It has its own, and enters no comparison.
  bool apart = false;
  Dependence dependence = Dependence::kIndependent;
  Index blocks = 0;         // Rows count as one each, where they are independent.
  Index repeated_rows = 0;  // Copies of another row, which keep its label when that is shuffled.
  std::vector<Index> outlying_rows;
  std::optional<Estimates> shuffled;
  std::string control_failure;  // Why a control that was asked for is absent.
  // Joint capacity over the control's, and the one-sided p against it, for this representation
  // alone.
  double times_shuffled = kUndefined;
  double times_shuffled_se = kUndefined;
  double p = kUndefined;
  // From the baseline, which has none.
  std::optional<Change> change;
  std::optional<Picture> picture;
};

// Its size is that of all the representations that are not apart.
struct AnalysisResult : Size {
  std::vector<RepresentationResult> representations;
  // Those against the control, and then the changes. Each of the two kinds is corrected as a whole.
  std::vector<Finding> findings;
  Index baseline = 0;  // The first representation that could be measured.
  Index samples_per_class_available = 0;
  // How many subsets of the data the baseline's draws were made on: 1 where it is analysed whole.
  Index subsets = 1;
  AnalysisOptions options;
};

// A representation's time and group, as in Representation.
using TimeAndGroup = std::pair<std::optional<double>, std::string>;
using BaselineOf = std::function<Index(std::span<const Index>)>;

// Which representation is compared with which, as (subject, versus). Along time, or along layers,
// each meets the first. With no order, every pair at one time meets. Groups of layers, such as a
// network under two prompts, meet layer by layer. `baseline_of` may pick another than the first.
std::vector<std::pair<Index, Index>> compared_pairs(const std::vector<TimeAndGroup>& places,
                                                    bool ordered,
                                                    const BaselineOf& baseline_of = {});

// Throws std::invalid_argument unless all have the same number of classes.
AnalysisResult analyze(const std::vector<Representation>& representations,
                       const AnalysisOptions& options = {}, const Job& job = Job());

}  // namespace popgeom

// Both estimators on representations that are cut to one class size.
#pragma once

#include <optional>

#include "popgeom/analysis.hpp"

namespace popgeom {

CapacityOptions capacity_options(const AnalysisOptions& options);
MeanFieldOptions mean_field_options(const AnalysisOptions& options);

// For each representation, the mean over subsets with `samples_per_class`, or with none the
// estimate from all rows.
std::vector<Estimates> estimate(std::span<const Representation> representations,
                                std::optional<Index> samples_per_class, bool shuffle,
                                const AnalysisOptions& options, const Job& job);

// Estimates from all rows, up to but without the first representation that is inseparable.
std::vector<Estimates> estimate_while_separable(std::span<const Representation> representations,
                                                const AnalysisOptions& options, const Job& job);

}  // namespace popgeom

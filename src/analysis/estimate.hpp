// Both estimators on representations that are cut to one class size.
#pragma once

#include <optional>

#include "popgeom/estimates.hpp"

namespace popgeom {

void validate(const EstimatorOptions& options);
void require_equal_classes(const Representation& one, const Representation& other);

// For each representation, the mean over subsets with `samples_per_class`, or with none the
// estimate from all rows.
std::vector<Estimates> estimate(std::span<const Representation> representations,
                                std::optional<Index> samples_per_class, bool shuffle,
                                const EstimatorOptions& options, const Job& job);

// Estimates from all rows, up to but without the first representation that is inseparable.
std::vector<Estimates> estimate_while_separable(std::span<const Representation> representations,
                                                const EstimatorOptions& options, const Job& job);

}  // namespace popgeom

// The costlier measures that an analysis adds on request.
#pragma once

#include "popgeom/analysis.hpp"

namespace popgeom {

// How many are asked for.
Index further_measure_count(const AnalysisOptions& options);

// `read` is the representation condensed. With `samples_per_class`, the measures that need
// separable data use the analysis's first subset.
void add_further_measures(const Representation& given, const Representation& read,
                          std::optional<Index> samples_per_class, const AnalysisOptions& options,
                          RepresentationResult& result, const Job& job);

}  // namespace popgeom

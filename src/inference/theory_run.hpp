// Mean-field values of all classes at a given number of rows, and their errors by resampling.
#pragma once

#include <array>

#include "inference/subsets.hpp"
#include "inference/uncertain.hpp"
#include "popgeom/findings.hpp"

namespace popgeom {

// Something for each Measure.
template <class T>
struct ByMeasure : std::array<T, 6> {
  T& operator[](Measure measure) { return this->at(static_cast<std::size_t>(measure)); }
  const T& operator[](Measure measure) const { return this->at(static_cast<std::size_t>(measure)); }
};

// Where a mean-field measure lies in a result.
struct TheoryField {
  Measure measure;
  double MeanFieldResult::* value;
  double MeanFieldResult::* se;
  std::vector<double> MeanFieldResult::* effects;
};
inline constexpr std::array<TheoryField, 5> kTheoryFields{{
    {Measure::kMeanFieldCapacity, &MeanFieldResult::capacity, &MeanFieldResult::capacity_se,
     &MeanFieldResult::capacity_effects},
    {Measure::kRadius, &MeanFieldResult::radius, &MeanFieldResult::radius_se,
     &MeanFieldResult::radius_effects},
    {Measure::kDimension, &MeanFieldResult::dimension, &MeanFieldResult::dimension_se,
     &MeanFieldResult::dimension_effects},
    {Measure::kCenterCorrelationAbs, &MeanFieldResult::center_correlation_abs,
     &MeanFieldResult::center_correlation_abs_se, &MeanFieldResult::center_correlation_abs_effects},
    {Measure::kCenterCorrelation, &MeanFieldResult::center_correlation,
     &MeanFieldResult::center_correlation_se, &MeanFieldResult::center_correlation_effects},
}};

// The mean over subsets of at most `samples_per_class` rows, with labels shuffled if `shuffling`.
MeanFieldResult run_theory(const Population& population, const Classes& classes,
                           Index samples_per_class, const MeanFieldOptions& options,
                           const Design* shuffling, const Job& job);

// Roughly, for a progress bar: see effort.hpp.
struct TheoryEffort {
  double estimate;
  double control;
  double each_resample;
};
TheoryEffort theory_effort(const Classes& classes, Index samples_per_class, Index features,
                           Index draws);

// One part of the data, and its classes.
struct Resample {
  Population population;
  Classes classes;
};

// Each resample gets a search of its own for the shared subspace, so that the spread between them
// takes in the jumps of its rank. One that cannot be analysed is NaN. `whole` has the classes
// of all the rows, if these are resamples of rows.
std::vector<MeanFieldResult> run_theory_on(std::span<const Resample> resamples,
                                           const MeanFieldOptions& options, const Job& job,
                                           const Classes* whole = nullptr);

// For each mean-field measure, the spread over resamples that keep `share` of the data.
ByMeasure<Spread> theory_spreads(const MeanFieldResult& full,
                                 std::span<const MeanFieldResult> resamples, double share);

// Sets the sampling errors of each class's own values.
void add_class_errors(MeanFieldResult& full, std::span<const MeanFieldResult> resamples,
                      double share);

}  // namespace popgeom

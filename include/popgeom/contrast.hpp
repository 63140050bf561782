// The difference between two conditions, areas or layers, with an interval and a permutation p.
//
// The test needs independent replicates. With several recordings on each side, those are the
// replicates. With one, its trials are dealt into disjoint folds. Swapping single trials between
// the sides would need both to have the same neurons, and would mistake a mere rotation for a
// difference.
#pragma once

#include "popgeom/estimates.hpp"

namespace popgeom {

// One recording: a representation for each time bin, all with the same rows.
using TimeCourse = std::vector<Representation>;

struct ContrastOptions : EstimatorOptions {
  // The two sides hold the same trials in the same order or, with several recordings, the same
  // animals or sessions in the same order.
  bool paired = false;
  // With one recording a side. More folds allow a smaller p, but leave fewer samples in each.
  Index folds = 10;
  // Where there are no more than this, all are tried.
  Index permutations = 9999;
  double level = 0.95;
};

struct Difference {
  double a = 0;  // Means over the replicates.
  double b = 0;
  double difference = 0;  // b - a
  double se = 0;
  double low = 0;  // Student's interval, for this bin alone.
  double high = 0;
  double p = 0;  // Two-sided.
  // Against the largest statistic over all time bins, which holds the chance of any false alarm.
  double p_corrected = 0;
};

struct ContrastBin : PerMeasure<Difference> {
  std::string name;
};

struct Contrast {
  std::vector<ContrastBin> bins;
  bool recordings_are_replicates = false;
  Index replicates_a = 0;
  Index replicates_b = 0;
  Index samples_per_class = 0;  // In each replicate.
  double least_p = 0;           // That so few replicates allow.
  ContrastOptions options;
};

Contrast contrast(const std::vector<TimeCourse>& a, const std::vector<TimeCourse>& b,
                  const ContrastOptions& options = {}, const Job& job = Job());

}  // namespace popgeom

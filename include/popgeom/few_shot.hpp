// How well a nearest-prototype learner tells two classes apart from a few examples of each
// (Sorscher, Ganguli and Sompolinsky 2022).
//
// Unlike the authors' code it keeps the noise term that matters for one example, and estimates each
// term without the bias of a finite sample, which would make even shuffled labels look learnable.
#pragma once

#include "popgeom/classes.hpp"
#include "popgeom/population.hpp"

namespace popgeom {

struct FewShotOptions {
  // Examples of each class.
  Index shots = 5;
};

// Entry (a, b) is about a new sample of class a, set against class b. Diagonals are NaN, and so is
// all that involves a class with fewer than three samples.
struct FewShot {
  Matrix<double> snr;
  Matrix<double> error;
  Matrix<double> signal;          // The centres' squared distance over a's total variance.
  std::vector<double> dimension;  // Each class's participation ratio.
  double mean_snr = 0;
  double mean_error = 0;
  FewShotOptions options;
};

FewShot few_shot(const Population& population, const Classes& classes,
                 const FewShotOptions& options = {}, const Job& job = Job());

}  // namespace popgeom

// How the engine's progress bar is shared out between its stages.
#pragma once

#include "inference/engine.hpp"

namespace popgeom {

// Of one representation.
struct StageShares {
  double reading = 0;
  double control = 0;  // Its joint capacity, or the probe that settles the size.
  double joint = 0;
  double theory = 0;
  double rows = 0;  // These three are the resamples.
  double units = 0;
  double classes = 0;
  double control_theory = 0;
};

// All of them sum to 1. `sizes` follow from each representation's own shape.
std::vector<StageShares> stage_shares(std::span<const Representation> representations,
                                      std::span<const Size> sizes, const EstimatorOptions& options,
                                      const Wanted& wanted);

// Roughly, of one representation at the default size and without a control.
double estimates_seconds(const Population& population, const Classes& classes);

}  // namespace popgeom

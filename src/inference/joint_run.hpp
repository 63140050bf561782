// Joint capacity at a given size, with the effect on it of each cluster of rows.
#pragma once

#include <memory>

#include "capacity/joint_sampler.hpp"
#include "inference/subsets.hpp"
#include "inference/uncertain.hpp"

namespace popgeom {

struct SolvedSubsets;

struct JointTask {
  Size size;
  std::uint64_t seed = 0;
  double precision = kInfinity;
  // Independent values to average: subsets or, for whole data, draws. Small data take more anyway.
  Index least = 0;
  const Design* shuffling = nullptr;  // Shuffles the labels.
  const Design* errors = nullptr;     // Fills `rows`.
  double kappa = 0;
  // Sees the draws of each subset, with their losses. Different batches may be seen at once.
  std::function<void(Index batch, const Subset&, const Frame&, const Cone&, const JointDraws&)> see;
  std::shared_ptr<SolvedSubsets> solved;  // By an earlier run of this task, which is continued.
  std::shared_ptr<Frame> frame;           // From a run on the same rows, under any labels.
};

struct JointRun {
  CapacityResult result;
  Spread rows;
  std::shared_ptr<SolvedSubsets> solved;
  std::shared_ptr<Frame> frame;  // If the data were whole, and another run could use it.

  // Over draws and rows together.
  double se() const { return (variance_of(result.capacity_effects) + variance_of(rows)).se(); }
};

// `earlier` under these classes if it can be, which saves factorising again, and else a new frame.
std::shared_ptr<Frame> frame_for(const Population& population, const Classes& classes,
                                 std::shared_ptr<Frame> earlier, const Job& job);

// Roughly, for a progress bar: see effort.hpp.
double joint_seconds(const Population& population, const Classes& classes, const JointTask& task);

JointRun run_joint(const Population& population, const Classes& classes, const JointTask& task,
                   const Job& job);

}  // namespace popgeom

// Each stage is reckoned as so many joint and mean-field estimates.
#include "inference/stage_shares.hpp"

#include "capacity/effort.hpp"
#include "inference/joint_run.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr std::array kStages{&StageShares::reading, &StageShares::control,
                             &StageShares::joint,   &StageShares::theory,
                             &StageShares::rows,    &StageShares::units,
                             &StageShares::classes, &StageShares::control_theory};

double total_of(const StageShares& stages) {
  double total = 0;
  for (const auto stage : kStages) total += stages.*stage;
  return total;
}

StageShares seconds_of(const Representation& one, Size size, const EstimatorOptions& options,
                       const Wanted& wanted) {
  const Index features = one.population.features();
  const Design any(one.classes, {.independent = true}, all_indices(one.classes.rows()));
  const JointTask task{.size = size, .precision = options.precision};
  const JointTask control{
      .size = size,
      .precision = wanted.control ? kControlSlack * options.precision : kInfinity,
      .shuffling = &any};
  const bool probed = wanted.control || (!options.samples_per_class && !options.classes_per_draw);
  StageShares seconds{reading_seconds(one.population),
                      probed ? joint_seconds(one.population, one.classes, control) : 0};
  if (!wanted.estimates) return seconds;

  const double joint = joint_seconds(one.population, one.classes, task);
  const TheoryEffort theory =
      theory_effort(one.classes, size.samples_per_class, features, options.draws);
  const double resamples = ratio(wanted.resamples, 1);
  const double shrunk = joint / 4 + theory.each_resample;
  // Whole data find their matrix factorised by the control.
  seconds.joint = probed && is_whole(one.classes, size) ? joint / 2 : joint;
  seconds.theory = theory.estimate;
  seconds.rows = wanted.rows ? resamples * theory.each_resample : 0;
  seconds.units = wanted.units ? resamples * (seconds.reading + shrunk) : 0;
  seconds.classes = wanted.classes ? resamples * shrunk : 0;
  seconds.control_theory = wanted.control ? theory.control : 0;
  return seconds;
}

}  // namespace

double estimates_seconds(const Population& population, const Classes& classes) {
  const Size size = size_for(class_sizes(classes), population.features());
  return total_of(seconds_of({"", population, classes}, size, {}, {.control = false}));
}

std::vector<StageShares> stage_shares(std::span<const Representation> representations,
                                      std::span<const Size> sizes, const EstimatorOptions& options,
                                      const Wanted& wanted) {
  const std::vector<bool> none_apart(sizes.size());
  Wanted all = wanted;
  for (const Representation& one : representations)
    all.units |= wanted.rows && one.units != representations[0].units;
  std::vector<StageShares> shares;
  double total = 0;
  for (const Representation& one : representations) {
    shares.push_back(seconds_of(one, common_size(sizes, none_apart), options, all));
    total += total_of(shares.back());
  }
  for (StageShares& one : shares) {
    for (const auto stage : kStages) one.*stage /= total;
  }
  return shares;
}

}  // namespace popgeom

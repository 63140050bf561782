// The one engine under analyses, intervals and contrasts: it settles the size, estimates each
// representation beside its control, and attaches the errors.
#pragma once

#include "inference/label_test.hpp"
#include "inference/theory_run.hpp"

namespace popgeom {

struct Frame;

// The control is a level to set the value against, and no result of its own.
inline constexpr double kControlSlack = 1.5;

struct Wanted {
  bool estimates = true;  // Without them, only the size is settled.
  bool control = true;
  bool rows = true;      // The error over rows.
  bool units = false;    // That over units, also where no comparison needs it.
  bool classes = false;  // That over classes.
  // Mean-field errors come from this many resamples, which keep this share of the data.
  Index resamples = 12;
  double share = 2.0 / 3;
};

struct Measured {
  Representation read;  // A wide population is condensed.
  Design design;
  std::vector<Index> outlying_rows;
  Size size;
  bool apart = false;  // At a size of its own, and so comparable with no other.
  Estimates estimates;
  ByMeasure<Uncertain> values;
  // The control, unless it was not wanted or failed, which loses nothing else.
  std::optional<Estimates> shuffled;
  std::string control_failure;
  LabelStatistics label_statistics;
  std::shared_ptr<Frame>
      frame;  // Without estimates: the one that settled the size, if it can serve.
};

void validate(const EstimatorOptions& options);

// Throws std::invalid_argument unless all have the same number of classes.
std::vector<Measured> measure(std::span<const Representation> representations,
                              const EstimatorOptions& options, const Wanted& wanted,
                              const Job& job);

// The seed of a representation's draws and subsets.
std::uint64_t seed_of(const Representation& representation, const EstimatorOptions& options);
bool same_labels(const Classes& a, const Classes& b);

// Of `after` less `before`: paired where they share their rows, and over units where those differ.
Variance variance_of_change(const Measured& before, const Measured& after, Measure measure);

}  // namespace popgeom

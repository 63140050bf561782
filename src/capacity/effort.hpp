// Rough seconds on one core for each stage of an estimate. They only share out a progress bar, so
// their ratios matter and their sizes do not.
#pragma once

#include "popgeom/population.hpp"

namespace popgeom {

// To read the features, and to condense them if they are wide.
double reading_seconds(const Population& population);

// Of joint capacity on one set of rows, once they are condensed.
struct JointEffort {
  JointEffort(Index rows, Index features, double precision);

  double solving() const { return cone + draws * each_draw; }
  double total() const { return frame + solving(); }

  double frame;
  double cone;
  double each_draw;
  double draws;  // That the precision is likely to need.
};

// The share of joint capacity on all the rows that goes into make_frame.
double framing_share(const Population& population, double precision);

// Of one mean-field estimate.
double theory_seconds(Index classes, Index samples_per_class, Index features, Index draws);

// The share of an analysis that goes into reading.
double reading_share(const Population& population);

// Shares a bar out between rounds of trials, whose number is known only at the end.
class Rounds {
 public:
  explicit Rounds(double likely_trials) : likely_(likely_trials) {}

  // From the error so far, which tells better than the shape of the data.
  void expect(Index trials) { likely_ = static_cast<double>(trials); }
  // The share of each trial from `done` up to `wanted`.
  double share_each(Index done, Index wanted);
  double left() const { return left_; }

 private:
  double likely_;
  double left_ = 1;
};

}  // namespace popgeom

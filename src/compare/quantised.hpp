// Points rounded to int16, and how far a distance between rounded points can be from the true one.
#pragma once

#include "compare/points.hpp"
#include "linalg/integer_rows.hpp"

namespace popgeom {

class Quantised {
 public:
  // Holds at most `width` features at a time. The `pilots`, whole patches of them, are held again
  // side by side, from first_pilot() on.
  Quantised(const Points& points, Index width, std::span<const Index> pilots = {});

  Index first_pilot() const { return first_pilot_; }

  // Replaces those held with the features from `first_col` on. Every feature is loaded once.
  void load(Index first_col, const Job& job);
  // Rows past the last, up to a whole patch, are zero.
  const IntegerRows& integers() const { return integers_; }

  // These two hold once the last feature is loaded.
  const float* norms(Index first_row) const { return &norms_[first_row]; }
  // If k others have screened distances from `row` of at most `kth`, then so have its true k
  // nearest of at most the result. This is a bound for the worst case, not an estimate.
  float limit(Index row, float kth) const;

 private:
  void load_panel(Index first_row, Index first_col, std::span<const double> middle);

  const Points& points_;
  std::span<const Index> pilots_;
  Index first_pilot_;
  Index padded_rows_;
  Index capacity_;
  IntegerRows integers_;
  std::vector<RoundedRow> rounded_;
  std::vector<float> norms_;
  double longest_ = 0;
  double relative_error_ = 0;
};

}  // namespace popgeom

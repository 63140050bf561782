// Two groups of replicates compared in several bins at once (Westfall and Young 1993).
#pragma once

#include "popgeom/contrast.hpp"

namespace popgeom {

// Which replicates change sides in each relabelling. The first is the true one.
class Relabellings {
 public:
  // All there are, if at most `limit` besides the true one, and otherwise that many at random.
  Relabellings(Index count_a, Index count_b, bool paired, Index limit, std::uint64_t seed);

  double least_p() const { return least_p_; }
  // `values` is bins by replicates, those of a first.
  std::vector<Difference> compare(MatrixView<const double> values, double level) const;

 private:
  // Fills the means, the difference and its error, and returns the degrees of freedom.
  double summarise(std::span<const double> values, const std::vector<char>& in_b,
                   Difference& out) const;

  Index count_a_;
  bool paired_;
  std::vector<std::vector<char>> in_b_;
  double least_p_ = 1;
};

}  // namespace popgeom

// The derivative of F in the logarithm of each feature's gain, and how far other rows would move
// it.
#pragma once

#include <array>

#include "attribution/tally.hpp"
#include "capacity/joint_sampler.hpp"
#include "stats/means.hpp"

namespace popgeom {

// One frame's draws, and where its points lie in the whole data.
struct Solved {
  const Frame& frame;
  const Cone& cone;
  const JointDraws& draws;
  std::span<const Index> rows;  // Of each point.
  // The subset's batch, or none where the data are whole and each draw stands alone.
  std::optional<Index> batch;
};

// The quantities are the features, and after them their groups.
class UnitEffects {
 public:
  // Borrows its arguments. `row_bits` has random bits for each row, alike within a cluster of rows.
  UnitEffects(const Population& features, std::span<const Index> group_of,
              std::span<const std::uint64_t> row_bits);

  void add(const Solved& solved, const Job& job);
  void add(const UnitEffects& other);

  Index groups() const { return groups_; }
  // Of each feature, and then each group.
  std::vector<Mean> means() const;

 private:
  struct Mixtures;
  template <class T>
  void add_strips(const Solved& solved, const Mixtures& mixtures, const Job& job);

  const Population& features_;
  std::span<const Index> group_of_;
  std::span<const std::uint64_t> row_bits_;
  Index groups_;
  Tally tally_;
  // Sums of the rows' effects under random signs, as each half of the draws saw them. Products
  // across the halves give the sampling variance without a matrix of rows by features.
  std::array<Matrix<double>, 2> sketches_;
  std::array<Index, 2> draws_{};
};

}  // namespace popgeom

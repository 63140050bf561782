// Putting a row's possible neighbours in order of exact distance.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "popgeom/matrix.hpp"

namespace popgeom {

// A squared distance and a row in one integer, which sorts by distance and then by row.
class RankKeys {
 public:
  explicit RankKeys(Index rows)
      : row_mask_(std::bit_ceil(static_cast<std::uint64_t>(std::max<Index>(rows, 1024))) - 1) {}

  // The row takes the distance's last bits. Rounding them off also lets distances that are equal in
  // exact arithmetic tie, as those of rows at right angles do.
  std::uint64_t make(double squared_distance, std::int32_t row) const {
    const auto bits = std::bit_cast<std::uint64_t>(squared_distance);
    return ((bits + row_mask_ / 2) & ~row_mask_) | static_cast<std::uint64_t>(row);
  }

  // Sorts `keys`, and fills `nearest` with the rows of the first.
  void write_nearest(std::span<std::uint64_t> keys, std::span<std::int32_t> nearest);

 private:
  void spread(std::span<std::uint64_t> keys);

  std::uint64_t row_mask_;
  std::vector<std::uint64_t> copy_;
  std::vector<std::uint32_t> starts_;
};

}  // namespace popgeom

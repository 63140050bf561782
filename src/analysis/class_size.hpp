// Cutting classes to a size at which capacity exists.
#pragma once

#include <optional>

#include "popgeom/analysis.hpp"

namespace popgeom {

// Enough for a standard error over subsets.
inline constexpr Index kSubsets = 8;

// The same seed and subset pick the same rows in every representation with these classes.
std::vector<Index> subset_rows(const Classes& classes, Index samples_per_class, std::uint64_t seed,
                               Index subset);
Representation cut(const Representation& whole, Index samples_per_class, std::uint64_t seed,
                   Index subset);

// The largest size below `too_many` at which nine dichotomies in ten are separable in every
// representation. None if even one sample of each class is too many.
std::optional<Index> largest_separable_size(std::span<const Representation> representations,
                                            Index too_many, std::uint64_t seed, const Job& job);

// Small problems gain more from running side by side than from threads of their own.
void for_each_problem(const Job& job, Index count, std::span<const Representation> representations,
                      std::optional<Index> samples_per_class,
                      const std::function<void(Index)>& task);

}  // namespace popgeom

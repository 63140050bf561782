// Cutting classes to a size at which capacity exists.
#pragma once

#include <optional>

#include "popgeom/estimates.hpp"

namespace popgeom {

// Enough for a standard error over subsets.
inline constexpr Index kSubsets = 8;
// From here on dichotomies differ so little that a few stand for all.
inline constexpr Index kManyClasses = 100;

// The same seed and subset pick the same rows in every representation with these classes.
std::vector<Index> subset_rows(const Classes& classes, Index samples_per_class, std::uint64_t seed,
                               Index subset);
Representation cut(const Representation& whole, Index samples_per_class, std::uint64_t seed,
                   Index subset);

// The largest size below `too_many` at which nine dichotomies in ten are separable in every
// representation. None if even one sample of each class is too many.
std::optional<Index> largest_separable_size(std::span<const Representation> representations,
                                            Index too_many, std::uint64_t seed, const Job& job);

}  // namespace popgeom

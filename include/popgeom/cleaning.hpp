// Finding the values that cannot be analysed, and putting features on one scale.
#pragma once

#include <span>
#include <vector>

#include "popgeom/population.hpp"

namespace popgeom {

// NaN and infinite values. Rows and columns are numbered as in the array.
struct MissingValues {
  Index count = 0;
  Index first_row = -1;
  Index first_column = -1;
  std::vector<Index> rows;  // Those that hold any.
  std::vector<Index> columns;
};

// Looks only where the given rows and columns cross.
MissingValues find_missing(const ArrayView& array, std::span<const Index> rows,
                           std::span<const Index> columns, const Job& job = Job());

// Each feature less its mean, over its standard deviation; a constant one becomes zero. A layer too
// wide to copy comes back as its inner products.
Population zscored(const Population& population, const Job& job = Job());

}  // namespace popgeom

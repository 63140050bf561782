// Rows as points, whichever way a population holds them.
#pragma once

#include "popgeom/population.hpp"

namespace popgeom {

// Every row, in order, less the mean row, in no more dimensions than there are rows.
Matrix<double> centred_coordinates(const Population& population, const Job& job);

}  // namespace popgeom

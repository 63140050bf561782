// What lists of neighbours say about classes, for each number of neighbours.
#pragma once

#include "popgeom/neighbors.hpp"

namespace popgeom {

struct Curves {
  std::vector<double> overall;  // Over rows, so larger classes weigh more.
  Matrix<double> per_class;
};

Curves purity_curves(const Neighbors& neighbors, const Classes& classes, const Job& job);

struct Overlap {
  Curves share;   // Of the k nearest, those that are in both lists.
  Curves purity;  // Of those, the ones with the row's label.
};

Overlap overlap_curves(const Neighbors& before, const Neighbors& after, const Classes& classes,
                       const Job& job);

// The standard error of the change in the overall curve, with classes as the independent units.
std::vector<double> change_errors(const Curves& before, const Curves& after,
                                  const Classes& classes);

// The purity of labels drawn at random, and that of classes which lie wholly apart.
double chance_purity(const Classes& classes);
std::vector<double> purity_ceiling(const Classes& classes, Index k);

}  // namespace popgeom

// The little that per-class measures need of a population: the centres' inner products, and each
// class's own. With features this takes one pass, or two if directions are projected out, and no
// product of rows from different classes.
#pragma once

#include <vector>

#include "popgeom/classes.hpp"
#include "popgeom/population.hpp"

namespace popgeom {

// One class's points less its centre. Axes at the level of rounding are left out, so a flat
// manifold has as many as it should.
struct Manifold {
  Matrix<double> points;
  // The sum of squares along each principal axis. It is empty where the points are plainly
  // independent, and each then adds an axis of its own.
  std::vector<double> scatter;
  // The centre is zero to rounding if its squared length is below this.
  double centre_resolution = 0;
};

class ClassProducts {
 public:
  // Borrows the population.
  ClassProducts(const Population& population, const Classes& classes, const Job& job);

  // Of the centres less their unweighted mean.
  const Matrix<double>& centre_gram() const { return centre_gram_; }
  // Of the centres as they were given.
  Matrix<double> uncentred_centre_gram() const;

  // From now on, manifolds have these orthonormal directions projected out. Each row of
  // `combinations` gives one as a combination of the centred centres.
  void project_out(MatrixView<const double> combinations, const Job& job);
  Manifold manifold(Index given_class, const Job& job) const;

 private:
  struct Rounding {
    double total = 0;  // Mean squared over the rows, as in InnerProducts.
    double peak = 0;
    double of_products = 0;
  };

  struct Within {
    Matrix<double> matrix;  // The class's Gram matrix, or its rows where those are smaller.
    Rounding rounding;
  };

  void centres_from_features(const Job& job);
  void centres_from_products(const Job& job);
  // Gives `see` each block of the class's features, with the number of its first column.
  template <class See>
  void read_blocks(Index class_index, const Job& job, const See& see) const;
  void add_block(MatrixView<double> block, std::span<const double> centre, Within& within) const;
  // `along` gets the centred rows' products with the directions that are projected out.
  Within within_from_features(Index class_index, Matrix<double>& along, const Job& job) const;
  Within within_from_products(Index class_index, Matrix<double>& along) const;

  const Population& population_;
  // Numbered by their first rows, so that not even the last digit depends on the classes' names.
  // The private members go by these numbers, except the finished `centre_gram_`.
  Classes classes_;
  std::vector<Index> numbers_;  // Of the classes as given.
  Matrix<double> centre_gram_;
  std::vector<double> centre_with_mean_;
  double mean_squared_norm_ = 0;
  // With features, the centred centres and their mean. Otherwise each one's product with every row.
  Matrix<double> centres_;
  std::vector<double> mean_;
  // Of the classes whose Gram matrices are small beside their rows. The others are read again.
  std::vector<Within> held_;
  Matrix<double> directions_;  // The same for the directions projected out.
};

}  // namespace popgeom

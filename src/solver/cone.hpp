// The one problem under every estimator: the projection of a vector onto the cone of a set of
// points.
#pragma once

#include <memory>
#include <vector>

#include "solver/point_products.hpp"

namespace popgeom {

class Admm;

enum class ConeMethod {
  kAutomatic,
  // An active-set method, one draw at a time.
  kExact,
  // ADMM on all draws at once, to a proven gap. Draws that it cannot finish are solved exactly.
  kBatched
};

struct Projections {
  std::vector<double> values;  // F, the squared length of each projection.
  Matrix<double> weights;      // Draws by points: projection = sum of weight * sign * point.
  // 1 where solving also proved that a hyperplane has every signed point strictly on one side.
  std::vector<char> separated;
  Index solved_exactly = 0;
  // The first draws by points: about what F would lose without each, if no other took its place.
  Matrix<double> losses;
};

class Cone {
 public:
  // An exact draw costs points * support^2 and a batched one points * dimensions * steps.
  static constexpr Index kMaxExactDimensions = 160;

  // One point in each row. With `margins`, F is the squared distance from the target to the nearest
  // v that has every signed point's product with it at most minus that point's margin. Such a v
  // must exist.
  Cone(Matrix<double> points, ConeMethod method, const Job& job, std::vector<double> margins = {});
  ~Cone();
  Cone(const Cone&) = delete;
  Cone& operator=(const Cone&) = delete;

  // The points at unit length, and their lengths before.
  MatrixView<const double> directions() const { return directions_; }
  std::span<const double> lengths() const { return lengths_; }
  const PointProducts& products() const { return products_; }

  // From here on it gives the same digits as a new cone would, but keeps what it has factorised.
  void restart(const Job& job);

  // One draw in each row of `targets` and, unless it is empty, of `signs`, which multiply the
  // points. Throws std::runtime_error rather than return a value that has not converged. The
  // first `with_losses` draws get `losses`.
  Projections project(MatrixView<const double> targets, MatrixView<const double> signs,
                      const Job& job, Index with_losses = 0);

 private:
  bool small_supports(const Matrix<double>& weights) const;
  void write_losses(std::span<const double> weights, std::span<double> losses,
                    const Job& job) const;

  Matrix<double> directions_;
  std::vector<double> lengths_;
  PointProducts products_;
  std::vector<double> margins_;  // Of the points at unit length.
  Matrix<double> gram_;          // Empty where it would be large.
  std::unique_ptr<Admm> admm_;
  ConeMethod method_;
};

}  // namespace popgeom

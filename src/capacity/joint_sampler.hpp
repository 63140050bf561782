// Draws of a dichotomy and a Gaussian vector, and their projections: the sample under joint
// capacity.
#pragma once

#include <cstdint>
#include <optional>

#include "capacity/frame.hpp"
#include "solver/cone.hpp"

namespace popgeom {

// For each point, its class's sign in a random dichotomy with half of the classes, rounded down,
// positive.
void draw_signs(std::span<const Index> class_of, Index classes, std::uint64_t seed, Index draw,
                std::span<double> signs);

// Whether the random dichotomies from `first` on are separable, each by a certificate.
std::vector<char> separable_dichotomies(const Frame& frame, std::uint64_t seed, Index first,
                                        Index count, const Job& job);

struct JointDraws {
  Matrix<double> targets;   // Draws by rank.
  Matrix<double> signs;     // Draws by points.
  Projections projections;  // Here `separated` is decided for every draw.
  // With a margin, an inseparable draw has an infinite value and no weights.
  double kappa = 0;
};

// Draws by points: each projection is the sum of these times the points.
Matrix<double> signed_weights(const JointDraws& draws);

// Each target less its projection, which is the normal of the draw's hyperplane.
Matrix<double> residuals_of(const Cone& cone, const JointDraws& draws, const Job& job);

class JointSampler {
 public:
  // Moves the frame's points into its cone, unless it has one. With `fixed_signs`, one for each
  // point and known to be separable, only the vector is drawn.
  JointSampler(Frame& frame, std::uint64_t seed, const Job& job, double kappa = 0,
               std::vector<double> fixed_signs = {});

  const Cone& cone() const { return cone_; }
  // The most draws to ask for at once.
  Index batch_limit() const;
  // `with_losses` is as for Cone::project.
  JointDraws draw(Index first, Index count, const Job& job, Index with_losses = 0);

 private:
  void decide_separability(MatrixView<const double> signs, std::vector<char>& separable,
                           const Job& job) const;
  Projections project_separable(const JointDraws& draws, const Job& job, Index with_losses);

  const Frame& frame_;
  std::uint64_t seed_;
  double kappa_;
  std::vector<double> fixed_signs_;
  bool known_separable_;
  Matrix<double> adjusted_;  // See central_classes.hpp.
  std::vector<double> margins_;
  Cone& cone_;
};

}  // namespace popgeom

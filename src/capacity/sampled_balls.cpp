// Each ball has a stream of its own, so its points do not depend on the number of threads.
#include "popgeom/sampled_balls.hpp"

#include <cmath>

#include "core/check.hpp"
#include "core/memory.hpp"
#include "core/random.hpp"
#include "linalg/blas.hpp"
#include "linalg/vectors.hpp"

namespace popgeom {
namespace {

constexpr Index kMaxCentringRounds = 1000;
constexpr double kLargestMean = 1e-13;

// Centres and normalises in turn.
Matrix<double> draw_centres(const SampledBallOptions& options) {
  Matrix<double> centres(options.classes, options.features);
  for (Index i = 0; i < centres.rows(); ++i)
    Random(options.seed, "ball centre", i).fill_normal(centres.row(i));
  for (Index round = 0; round < kMaxCentringRounds; ++round) {
    std::vector<double> mean(options.features);
    for (Index i = 0; i < centres.rows(); ++i)
      add_scaled(mean, 1 / static_cast<double>(centres.rows()), centres.row(i));
    if (max_abs(mean) < kLargestMean) break;
    for (Index i = 0; i < centres.rows(); ++i) {
      add_scaled(centres.row(i), -1, mean);
      normalise(centres.row(i));
    }
  }
  return centres;
}

// The centre, and then the axes, by Gram-Schmidt.
Matrix<double> draw_frame(std::span<const double> centre, Index dimension, Random& random) {
  Matrix<double> frame(dimension + 1, std::ssize(centre));
  std::ranges::copy(centre, frame.row(0).begin());
  for (Index i = 1; i <= dimension; ++i) {
    random.fill_normal(frame.row(i));
    for (Index j = 0; j < i; ++j)
      add_scaled(frame.row(i), -dot(frame.row(i), frame.row(j)), frame.row(j));
    normalise(frame.row(i));
  }
  return frame;
}

}  // namespace

Matrix<double> sample_balls(const SampledBallOptions& options, const Job& job) {
  require(std::isfinite(options.radius) && options.radius >= 0,
          "the radius must be finite and at least 0");
  require(options.classes >= 2, "there must be at least two balls");
  require(options.samples_per_class >= 1, "samples_per_class must be at least 1");
  require(options.dimension >= 1 && options.dimension < options.features,
          "the dimension must be at least 1, and less than the number of features");
  const double rows_held =
      static_cast<double>(options.classes) *
      (static_cast<double>(options.samples_per_class) + static_cast<double>(options.dimension));
  require_memory(sizeof(double) * rows_held * static_cast<double>(options.features),
                 "the sampled balls", "use fewer classes, samples or features");
  const Matrix<double> centres = draw_centres(options);
  Matrix<double> points(options.classes * options.samples_per_class, options.features);
  job.parallel_for(options.classes, [&](Index ball) {
    Random random(options.seed, "ball points", ball);
    const Matrix<double> frame = draw_frame(centres.row(ball), options.dimension, random);
    Matrix<double> mix(options.samples_per_class, frame.rows());
    for (Index i = 0; i < mix.rows(); ++i) {
      const auto offset = mix.row(i).subspan(1);
      random.fill_normal(offset);
      normalise(offset);
      scale(offset, options.radius);
      mix(i, 0) = 1;
    }
    gemm(mix, frame, points.view().row_range(ball * mix.rows(), mix.rows()));
  });
  return points;
}

}  // namespace popgeom

// Analyses 40 random line segments, and checks the result against the closed form.
#include <cmath>
#include <cstdio>
#include <exception>
#include <popgeom/analysis.hpp>
#include <popgeom/closed_forms.hpp>
#include <random>
#include <vector>

int main() try {
  constexpr popgeom::Index kClasses = 40;
  constexpr popgeom::Index kFeatures = 1000;
  constexpr float kRadius = 0.5F;

  std::mt19937 generator(1);  // NOLINT(bugprone-random-generator-seed)
  std::normal_distribution<float> normal;
  std::vector<float> rows(2 * kClasses * kFeatures);
  std::vector<popgeom::Index> labels;
  for (popgeom::Index c = 0; c < kClasses; ++c) {
    for (popgeom::Index j = 0; j < kFeatures; ++j) {
      const float centre = normal(generator);
      const float axis = kRadius * normal(generator);
      rows[2 * c * kFeatures + j] = centre + axis;
      rows[(2 * c + 1) * kFeatures + j] = centre - axis;
    }
    labels.insert(labels.end(), {c, c});
  }

  const popgeom::Population population(popgeom::ArrayView(rows.data(), 2 * kClasses, kFeatures));
  const popgeom::AnalysisResult result =
      popgeom::analyze({{"segments", population, popgeom::Classes(labels)}});

  const popgeom::CapacityResult& joint = result.representations[0].capacity;
  const double theory = popgeom::ball_capacity(0, kRadius, 1);
  std::printf("joint capacity %.3f +- %.3f, closed form %.3f\n", joint.capacity,
              joint.capacity_mc_se, theory);
  return std::abs(joint.capacity / theory - 1) < 0.1 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}

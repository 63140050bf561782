// The public functions end to end, so that the sanitizers see every path.
#include "popgeom/analysis.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "planted.hpp"
#include "popgeom/closed_forms.hpp"
#include "popgeom/contrast.hpp"

namespace popgeom {
namespace {

TEST(Capacity, AHundredPointsGiveTwo) {
  const Population points = planted::clouds(100, 1, 300);
  const Classes classes = planted::classes(100, 1);
  EXPECT_NEAR(capacity(points, classes).capacity, 2, 0.08);
  EXPECT_NEAR(mean_field(points, classes).capacity, 2, 1e-12);
  EXPECT_NEAR(simulated_capacity(points, classes).capacity, 2, 0.14);
}

TEST(Capacity, SimulatedBallsMeetTheClosedForm) {
  const SimulationResult found =
      simulated_ball_capacity({.radius = 1, .dimension = 2, .classes = 10}, {.precision = 0.05});
  EXPECT_NEAR(found.capacity, ball_capacity(0, 1, 2), 0.12);
}

TEST(Capacity, BadInputThrows) {
  const Population points = planted::clouds(3, 4, 5);
  EXPECT_THROW(capacity(points, planted::classes(3, 5)), std::invalid_argument);
  EXPECT_THROW(planted::classes(1, 12), std::invalid_argument);
  EXPECT_THROW(Population(Matrix<double>(0, 5)), std::invalid_argument);
  EXPECT_THROW(mean_field(Population(Matrix<double>(12, 5, NAN)), planted::classes(3, 4)),
               std::invalid_argument);
}

TEST(Analysis, CutsInseparableDataAndRunsEveryFurtherMeasure) {
  const Classes classes = planted::classes(4, 12);
  const AnalysisOptions options{{.precision = 0.1, .draws = 20},
                                {},
                                true,
                                true,
                                true,
                                true,
                                true,
                                true,
                                true,
                                true,
                                true,
                                true};
  const AnalysisResult result = analyze({{"tight", planted::clouds(4, 12, 60, 0.3), classes},
                                         {"loose", planted::clouds(4, 12, 14, 9), classes}},
                                        options, Job(3));
  EXPECT_LT(result.samples_per_class, 12);
  const RepresentationResult& tight = result.representations[0];
  const RepresentationResult& loose = result.representations[1];
  EXPECT_TRUE(loose.capacity.separable);
  EXPECT_LT(loose.change.value_or(Change()).capacity, 0);
  EXPECT_EQ(tight.permutation.value_or(PermutationTest()).p, 1.0 / 200);
  EXPECT_LT(tight.few_shot.value_or(FewShot()).mean_error,
            loose.few_shot.value_or(FewShot()).mean_error);
  EXPECT_EQ(loose.pairwise.value_or(DichotomyResult()).dichotomies.size(), 6);
}

TEST(Analysis, ThreadsChangeNothing) {
  const std::vector<Representation> input{
      {"", planted::clouds(12, 18, 260), planted::classes(12, 18)}};
  const RepresentationResult one = analyze(input, {{.precision = 0.05}}, Job(1)).representations[0];
  const RepresentationResult many =
      analyze(input, {{.precision = 0.05}}, Job(4)).representations[0];
  EXPECT_EQ(one.capacity.capacity, many.capacity.capacity);
  EXPECT_EQ(one.mean_field.radius, many.mean_field.radius);
}

TEST(Contrast, TighterCloudsHaveMoreCapacity) {
  const Classes classes = planted::classes(4, 18);
  const Contrast result = contrast({{{"loose", planted::clouds(4, 18, 30, 2), classes}}},
                                   {{{"tight", planted::clouds(4, 18, 30, 0.2), classes}}},
                                   {{.precision = 0.05}, false, 6}, Job(2));
  EXPECT_GT(result.bins[0].capacity.low, 0);
  EXPECT_DOUBLE_EQ(result.bins[0].capacity.p, 2.0 / 924);
}

}  // namespace
}  // namespace popgeom

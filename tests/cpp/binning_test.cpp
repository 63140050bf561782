// Window sums, spike counts, missing values and z-scores, on cases worked by hand.
#include "popgeom/binning.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <stdexcept>
#include <vector>

#include "core/check.hpp"
#include "popgeom/cleaning.hpp"

namespace popgeom {
namespace {

std::vector<double> values_of(const Matrix<double>& matrix) {
  return {matrix.data(), matrix.data() + matrix.size()};
}

TEST(Binning, SumsOverlappingWindows) {
  const std::vector<float> values{1, 2, 3, 4, 10, 20, 30, 40};
  const std::vector<ArrayView> trials{{values.data(), 1, 4}, {values.data() + 4, 1, 4}};
  EXPECT_EQ(values_of(window_sums(trials, 3, 1)), (std::vector<double>{6, 60, 9, 90}));
  EXPECT_THROW(window_sums(trials, 5, 1), std::invalid_argument);
}

TEST(Binning, ASpikeOnAnEdgeOpensTheNextBin) {
  // In float64, 3 * 0.1 is above 0.3.
  const std::vector<double> times{0.3, kUndefined, 0.0, 0.4, 0.1, 0.15};
  const std::vector<SpikeTrain> units{{.times = times}};
  const std::vector<double> onsets{0};
  EXPECT_EQ(values_of(count_spikes(units, onsets, {.width = 0.1, .count = 4})),
            (std::vector<double>{1, 2, 0, 1}));
}

TEST(Binning, UnobservedBinsAreUndefined) {
  const std::vector<double> times{0.5};
  const std::vector<double> observed{0.6, 1.5, 0, 0.6};
  const std::vector<SpikeTrain> units{{times, observed}};
  const std::vector<double> onsets{0, 1, kUndefined};
  const Matrix<double> counts = count_spikes(units, onsets, {.width = 1});
  EXPECT_EQ(counts(0, 0), 1);
  EXPECT_TRUE(std::isnan(counts(1, 0)));
  EXPECT_TRUE(std::isnan(counts(2, 0)));
}

TEST(Cleaning, FindsMissingValuesOnlyWhereAsked) {
  const std::vector<double> values{1, kUndefined, 3, 4, 5, kInfinity, kUndefined, 8, kUndefined};
  const std::vector<Index> rows{0, 1, 2};
  const std::vector<Index> columns{0, 2};
  const MissingValues missing = find_missing({values.data(), 3, 3}, rows, columns);
  EXPECT_EQ(missing.count, 3);
  EXPECT_EQ(missing.first_row, 1);
  EXPECT_EQ(missing.first_column, 2);
  EXPECT_EQ(missing.rows, (std::vector<Index>{1, 2}));
  EXPECT_EQ(missing.columns, columns);
}

TEST(Cleaning, ZScoresLeaveAConstantFeatureZero) {
  const std::vector<double> values{2, 0.1, 6, 0.1};
  const Matrix<double> scores = zscored(Population({values.data(), 2, 2})).to_matrix();
  EXPECT_DOUBLE_EQ(scores(0, 0), -1);
  EXPECT_DOUBLE_EQ(scores(1, 0), 1);
  EXPECT_EQ(scores(1, 1), 0);
}

}  // namespace
}  // namespace popgeom

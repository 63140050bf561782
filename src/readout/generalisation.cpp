// Shuffled labels cannot show whether a code generalises: two strong codes that have nothing to do
// with each other still lie at some angle, and give an accuracy well off chance. Bernardi and
// colleagues (2020) therefore permute the held-out level's neurons. Here its axes change sign at
// random instead, along the principal axes of the noise, which needs no features and leaves the
// noise's shape as it is.
#include "readout/generalisation.hpp"

#include <cmath>
#include <iterator>

#include "core/random.hpp"
#include "linalg/products.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr double kRounding = 1e-10;

Matrix<double> group_means(MatrixView<const double> points, std::span<const Index> group_of) {
  const auto groups = rows_by_rank(group_of);
  Matrix<double> means(std::ssize(groups), points.cols, 0.0);
  for (Index row = 0; row < points.rows; ++row) {
    const Index group = group_of[row];
    add_scaled(means.row(group), ratio(1, std::ssize(groups[group])), points.row(row));
  }
  return means;
}

Matrix<double> less_group_means(MatrixView<const double> points, std::span<const Index> group_of) {
  const Matrix<double> means = group_means(points, group_of);
  Matrix<double> rest(points);
  for (Index row = 0; row < points.rows; ++row)
    add_scaled(rest.row(row), -1, means.row(group_of[row]));
  return rest;
}

double parallelism(MatrixView<const double> points, const Trials& trials,
                   std::span<const Index> labels, const Job& job) {
  const Classes& conditions = trials.conditions();
  const Matrix<double> means = group_means(points, labels_of(conditions));
  const Index classes = std::ranges::max(labels) + 1;
  Matrix<Index> condition_at(classes, trials.levels(), -1);
  for (Index row = 0; row < points.rows; ++row) {
    condition_at(labels[row], trials.level_of_row()[row]) = conditions.of(row);
  }
  std::vector<double> cosines(classes), pairs(classes);
  job.parallel_for(classes, [&](Index a) {
    std::vector<double> difference(points.cols), earlier(points.cols);
    for (Index b = 0; b < a; ++b) {
      std::ranges::fill(earlier, 0.0);
      for (Index level = 0, seen = 0; level < condition_at.cols(); ++level) {
        if (condition_at(a, level) < 0 || condition_at(b, level) < 0) continue;
        std::ranges::copy(means.row(condition_at(a, level)), difference.begin());
        add_scaled(difference, -1, means.row(condition_at(b, level)));
        // Features have a variance of 1, so a shorter difference is rounding, and has no direction.
        if (normalise(difference) <= kRounding) continue;
        cosines[a] += dot(difference, earlier);
        pairs[a] += static_cast<double>(seen++);
        add_scaled(earlier, 1, difference);
      }
    }
  });
  return sum(cosines) / sum(pairs);
}

// For each axis, its part in the lead that held-out rows give their own class's readout, once
// their level's mean is taken out. Unlike accuracy, that lead has no ceiling.
std::vector<double> leads_by_axis(MatrixView<const double> turned, const Trials& trials,
                                  const Labelling& held_out, std::span<const Matrix<double>> mixes,
                                  const Job& job) {
  const Matrix<double> centred = less_group_means(turned, trials.level_of_row());
  Matrix<double> weights(mixes[0].rows(), turned.cols);
  std::vector<double> leads(turned.cols);
  for (std::size_t s = 0; s < mixes.size(); ++s) {
    multiply(job, mixes[s], turned, weights);
    for (const Index row : held_out.splits[s].test) {
      const Index label = held_out.labels[row];
      const auto own = weights.row(weights.rows() == 1 ? 0 : label);
      const double side = weights.rows() == 1 && label == 0 ? -1 : 1;
      for (Index j = 0; j < turned.cols; ++j) leads[j] += side * own[j] * centred(row, j);
    }
  }
  return leads;
}

std::vector<double> leads(MatrixView<const double> points, Index features, const Trials& trials,
                          const Labelling& held_out, std::span<const Matrix<double>> mixes,
                          const DecodingOptions& options, const Job& job) {
  const Index dimensions = points.cols - 1;
  if (options.shuffles == 0 || dimensions == 0) return {};
  const auto varying = points.col_range(0, dimensions);
  Matrix<double> axes =
      gram(job, transposed(less_group_means(varying, labels_of(trials.conditions()))));
  const std::vector<double> variances = symmetric_eigen(axes);
  Matrix<double> turned(points.rows, dimensions);
  multiply(job, varying, transposed(axes), turned);
  const std::vector<double> parts = leads_by_axis(turned, trials, held_out, mixes, job);

  // Axes without noise stand for all the directions that the rows leave free, and a random turn
  // among those leaves little of any overlap. A code may use few of them, so no more are counted
  // than a third of the noise's participation ratio, which held false alarms down in planted codes.
  const double floor = kRounding * ratio(points.rows * features, 1);
  const Index quiet = std::ranges::upper_bound(variances, floor) - variances.begin();
  double spare = ratio(features - dimensions + quiet, 1);
  if (quiet < dimensions)
    spare = std::min(spare, square(sum(variances)) / squared_norm(variances) / 3);
  std::vector<double> result{sum(parts)};
  std::vector<double> factors(dimensions);
  for (Index k = 0; k < options.shuffles; ++k) {
    Random(options.seed, "unrelated code", k).fill_normal(factors);
    scale(std::span(factors).first(quiet), 1 / std::sqrt(spare));
    for (Index j = quiet; j < dimensions; ++j) factors[j] = std::copysign(1.0, factors[j]);
    result.push_back(dot(factors, parts));
  }
  return result;
}

// The rows of a split whose class, and at least one other, it trains on.
std::vector<Index> testable_rows(const Labelling& labelling) {
  std::vector<Index> rows;
  for (const auto& [train, test] : labelling.splits) {
    std::vector<bool> trained(labelling.labels.size());
    for (const Index row : train) trained[labelling.labels[row]] = true;
    if (std::ranges::count(trained, true) < 2) continue;
    std::ranges::copy_if(test, std::back_inserter(rows),
                         [&](Index row) { return trained[labelling.labels[row]]; });
  }
  return rows;
}

}  // namespace

Generalisation generalisation(Machines& machines, Index features, const Trials& trials,
                              const Labelling& held_out, std::span<const Matrix<double>> mixes,
                              std::span<const Index> predictions, const DecodingOptions& options,
                              const Job& job) {
  const std::vector<Index>& labels = held_out.labels;
  const Labelling within = trials.within_levels();
  const Readouts readouts = one_against_rest(std::ranges::max(labels) + 1);
  const std::vector<Index> predicted_within =
      winners(held_out_scores(machines, within, readouts, false, job).scores);
  const std::vector<Index> testable = testable_rows(within);
  Generalisation result{
      .accuracy_within = accuracy_of(labels, predicted_within, testable),
      .parallelism = parallelism(machines.points(), trials, labels, job),
      .leads = leads(machines.points(), features, trials, held_out, mixes, options, job)};
  const auto level_of = trials.level_of_row();
  for (const auto& rows : rows_by_rank(level_of)) {
    result.accuracy_by_level.push_back(accuracy_of(labels, predictions, rows));
    std::vector<Index> own = testable;
    std::erase_if(own, [&](Index row) { return level_of[row] != level_of[rows[0]]; });
    result.accuracy_within_by_level.push_back(accuracy_of(labels, predicted_within, own));
  }
  return result;
}

}  // namespace popgeom

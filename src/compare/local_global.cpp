// The two measures come from different rows of a class, so that shared noise cannot correlate them.
#include "compare/local_global.hpp"

#include "compare/prototypes.hpp"
#include "core/random.hpp"
#include "stats/correlation.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// One class in one representation. The row at place i is held out of fold i % folds.
struct Folds {
  Folds(const Points& points, std::span<const Index> rows, Index folds, const Job& job)
      : prototypes(folds, points.features(), 0), test_distances(folds) {
    const auto held_out = [&](Index fold) { return (std::ssize(rows) - fold + folds - 1) / folds; };
    std::vector<double> origin;
    std::vector<double> total(points.features());
    for_each_row(points, rows, job, [&](Index i, std::span<double> row) {
      if (i == 0) origin.assign(row.begin(), row.end());
      add_scaled(row, -1, origin);
      add_scaled(prototypes.row(i % folds), 1, row);
    });
    for (Index fold = 0; fold < folds; ++fold) add_scaled(total, 1, prototypes.row(fold));
    for (Index fold = 0; fold < folds; ++fold) {
      const auto prototype = prototypes.row(fold);
      add_scaled(prototype, -1, total);
      scale(prototype, -ratio(1, std::ssize(rows) - held_out(fold)));
      add_scaled(prototype, 1, origin);
      if (!points.place(prototype)) std::ranges::fill(prototype, kUndefined);
    }
    for_each_row(points, rows, job, [&](Index i, std::span<double> row) {
      const Index fold = i % folds;
      points.place(row);
      test_distances[fold] += points.distance(row, prototypes.row(fold)) * ratio(1, held_out(fold));
    });
  }

  Matrix<double> prototypes;  // Of each fold's training rows.
  std::vector<double> test_distances;
};

}  // namespace

std::optional<LocalGlobal> local_against_global(const Points& before, const Points& after,
                                                const Classes& classes,
                                                const CompareOptions& options, const Job& job) {
  const std::vector<double> undefined(classes.count(), kUndefined);
  LocalGlobal result{.global_shift = undefined,
                     .global_shift_se = undefined,
                     .local_change = undefined,
                     .local_change_se = undefined};
  job.parallel_for(classes.count(), [&](Index c) {
    job.advance(ratio(classes.size(c), classes.rows()));
    const Index folds = std::min(options.folds, classes.size(c));
    if (folds < 2) return;
    std::vector<Index> rows(classes.members(c).begin(), classes.members(c).end());
    // Keyed by a row, so that renaming the classes changes nothing.
    Random(options.seed, "folds", rows.front()).shuffle(rows);
    const Folds from(before, rows, folds, job);
    const Folds to(after, rows, folds, job);
    std::vector<double> shifts;
    std::vector<double> changes;
    for (Index fold = 0; fold < folds; ++fold) {
      shifts.push_back(before.distance(from.prototypes.row(fold), to.prototypes.row(fold)));
      changes.push_back(change_between(from.test_distances[fold], to.test_distances[fold]));
    }
    result.global_shift[c] = mean(shifts);
    result.global_shift_se[c] = standard_error(shifts);
    result.local_change[c] = mean(changes);
    result.local_change_se[c] = standard_error(changes);
  });
  std::vector<double> global;
  std::vector<double> local;
  for (Index c = 0; c < classes.count(); ++c) {
    if (std::isnan(result.global_shift[c])) continue;
    global.push_back(result.global_shift[c]);
    local.push_back(result.local_change[c]);
  }
  const std::optional<Correlation> correlation = pearson(std::move(global), std::move(local));
  if (!correlation) return std::nullopt;
  result.r = correlation->value;
  result.p = correlation->p;
  return result;
}

}  // namespace popgeom

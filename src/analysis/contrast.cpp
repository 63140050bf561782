// Makes the replicates, estimates each at one class size, and tests the two groups.
#include "popgeom/contrast.hpp"

#include "analysis/class_size.hpp"
#include "analysis/estimate.hpp"
#include "analysis/measures.hpp"
#include "capacity/joint.hpp"
#include "core/random.hpp"
#include "stats/summary.hpp"
#include "stats/two_samples.hpp"

namespace popgeom {
namespace {

constexpr Index kLeastFolds = 3;
constexpr Index kLeastFoldSize = 2;

bool same_rows(const Classes& a, const Classes& b) {
  return a.rows() == b.rows() && std::ranges::all_of(all_indices(a.rows()), [&](Index row) {
           return a.of(row) == b.of(row);
         });
}

void validate(const std::vector<TimeCourse>& a, const std::vector<TimeCourse>& b,
              const ContrastOptions& options) {
  validate(options);
  require(options.folds >= kLeastFolds, "folds must be at least ", kLeastFolds);
  require(options.permutations >= 1 && options.permutations <= 1'000'000,
          "permutations must be from 1 to 1000000, not ", options.permutations);
  require(options.level > 0 && options.level < 1, "level must be between 0 and 1, not ",
          options.level);
  require(!a.empty() && !b.empty() && !a[0].empty(), "a contrast needs data on both sides");
  require((a.size() == 1) == (b.size() == 1),
          "a contrast needs one recording on each side, or at least two on each, not ", a.size(),
          " and ", b.size());
  require(!options.paired || a.size() == b.size(),
          "paired sides need as many recordings each, not ", a.size(), " and ", b.size());
  for (const auto* side : {&a, &b}) {
    for (const TimeCourse& recording : *side) {
      require(recording.size() == a[0].size(),
              "every recording needs the same time bins, but there are ", a[0].size(), " and ",
              recording.size());
      for (const Representation& bin : recording) {
        bin.classes.require_rows(bin.population.rows());
        require(same_rows(bin.classes, recording[0].classes),
                "a recording's time bins must hold the same trials");
        require_equal_classes(bin, a[0][0]);
      }
    }
  }
  require(!options.paired || a.size() > 1 || same_rows(a[0][0].classes, b[0][0].classes),
          "paired sides must hold the same trials, with the same labels in the same order");
}

// Disjoint sets of `size` rows of each class.
std::vector<TimeCourse> deal(const TimeCourse& recording, Index folds, Index size,
                             std::uint64_t seed, const Job& job) {
  const Classes& classes = recording[0].classes;
  std::vector<std::vector<Index>> rows(folds);
  for (Index c = 0; c < classes.count(); ++c) {
    std::vector<Index> members(classes.members(c).begin(), classes.members(c).end());
    Random(seed, "folds", c).shuffle(members);
    for (Index k = 0; k < folds * size; ++k) rows[k / size].push_back(members[k]);
  }
  std::vector<TimeCourse> result(folds);
  for (const Representation& bin : recording) {
    bin.population.require_finite(job);
    for (Index k = 0; k < folds; ++k) {
      result[k].push_back({bin.name, bin.population.subset(rows[k]).condensed(job.part(0)),
                           classes.subset(rows[k])});
    }
  }
  return result;
}

}  // namespace

Contrast contrast(const std::vector<TimeCourse>& a, const std::vector<TimeCourse>& b,
                  const ContrastOptions& options, const Job& job) {
  validate(a, b, options);
  std::vector<TimeCourse> recordings = a;
  recordings.insert(recordings.end(), b.begin(), b.end());
  Index smallest = a[0][0].classes.rows();
  for (const TimeCourse& recording : recordings)
    smallest = std::min(smallest, recording[0].classes.smallest());

  Contrast result{.recordings_are_replicates = a.size() > 1, .options = options};
  Index folds = 1;
  if (!result.recordings_are_replicates) {
    folds = std::min(options.folds, smallest / kLeastFoldSize);
    require(folds >= kLeastFolds, "a contrast of single recordings needs at least ",
            kLeastFolds * kLeastFoldSize, " samples of every class, and the smallest has ",
            smallest);
  }
  result.replicates_a = folds * std::ssize(a);
  result.replicates_b = folds * std::ssize(b);
  result.samples_per_class = smallest / folds;
  // Both sides deal alike, so that two views of the same trials stay in step.
  std::vector<TimeCourse> replicates;
  for (const TimeCourse& recording : recordings) {
    for (TimeCourse& fold : deal(recording, folds, result.samples_per_class, options.seed, job))
      replicates.push_back(std::move(fold));
  }

  // Replicates must not share Monte Carlo noise, which their spread would then miss. Pairs do.
  const Index count = std::ssize(replicates);
  std::vector<std::vector<Estimates>> found(count);
  const auto estimate_all = [&](std::optional<Index> size, const Job& part) {
    const Population& first = replicates[0][0].population;
    for_each_problem(part, count, problem_size(first.rows(), first.features()), [&](Index k) {
      EstimatorOptions own = options;
      own.seed =
          derive_seed(options.seed, "replicate", options.paired ? k % result.replicates_a : k);
      own.precision = std::min(1.0, 2 * own.precision);
      found[k] = estimate(replicates[k], size, false, own, part.part(ratio(1, count)));
    });
  };
  estimate_all({}, job.part(0.9));
  std::vector<Representation> inseparable;
  for (Index k = 0; k < count; ++k) {
    for (std::size_t bin = 0; bin < found[k].size(); ++bin) {
      if (!found[k][bin].capacity.separable) inseparable.push_back(replicates[k][bin]);
    }
  }
  const auto size = inseparable.empty()
                        ? std::nullopt
                        : largest_separable_size(inseparable, result.samples_per_class,
                                                 options.seed, job.part(0));
  if (size) {
    result.samples_per_class = *size;
    estimate_all(size, job.part(0.1));
  }

  const Relabellings relabellings(result.replicates_a, result.replicates_b, options.paired,
                                  options.permutations, options.seed);
  result.least_p = relabellings.least_p();
  std::array<std::vector<Difference>, kMeasures> differences;
  job.parallel_for(kMeasures, [&](Index m) {
    Matrix<double> values(std::ssize(a[0]), count);
    for (Index bin = 0; bin < values.rows(); ++bin) {
      for (Index k = 0; k < count; ++k) values(bin, k) = measures_of(found[k][bin])[m].value;
    }
    differences[m] = relabellings.compare(values, options.level);
  });
  for (std::size_t bin = 0; bin < a[0].size(); ++bin) {
    result.bins.push_back(
        {per_measure([&](std::size_t m) { return differences[m][bin]; }), a[0][bin].name});
  }
  return result;
}

}  // namespace popgeom

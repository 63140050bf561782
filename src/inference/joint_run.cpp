// Whole data are factored once. Otherwise each subset is, and serves a few draws.
#include "inference/joint_run.hpp"

#include <cmath>
#include <map>

#include "capacity/effort.hpp"
#include "capacity/joint.hpp"
#include "inference/influence.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// From this many rows and features on, factorising is the cost, and subsets differ little.
constexpr Index kLargeSide = 200;
// Each row's influence needs many draws where a few rows decide, and where many do they average.
constexpr Index kInfluenceValues = 30'000;
// With fewer subsets, a class's own effect is too uncertain, and the last deal too incomplete.
constexpr Index kSubsetsForEachClass = 4;
constexpr Index kSweepsOverClasses = 8;

bool is_large(const Population& population, const Classes& classes, Size size) {
  return std::min(rows_drawn(classes, size), population.features()) > kLargeSide;
}

Index draws_of_subset(bool large) { return large ? 8 : 6; }

Index fewest_subsets(bool large, const JointTask& task) {
  return (large ? 1 : task.errors != nullptr ? 4 : 2) * kBatches;
}

bool solved_whole(const Population& population, const Classes& classes, const JointTask& task) {
  return is_whole(classes, task.size) &&
         (task.shuffling == nullptr || is_large(population, classes, task.size));
}

// Further draws would not show beside the sampling error. Both are shares of the estimate.
double precision_needed(double sampling, double precision) {
  return sampling > 0 ? std::clamp(sampling / 3, precision, 3 * precision) : precision;
}

// Subsets of few real classes differ more than shuffled ones do.
double likely_subsets(const Population& population, const Classes& classes, const JointTask& task) {
  const bool large = is_large(population, classes, task.size);
  const bool varied = task.shuffling == nullptr && task.size.classes_per_draw < classes.count();
  const double precision =
      varied ? precision_needed(1 / std::sqrt(ratio(classes.rows(), 1)), task.precision)
             : task.precision;
  const JointEffort effort(rows_drawn(classes, task.size), population.features(), precision);
  const double between =
      varied ? 0.04 / (square(precision) * ratio(task.size.classes_per_draw, 1)) : 0;
  return std::max(ratio(std::max(task.least, fewest_subsets(large, task)), 1),
                  effort.draws / ratio(draws_of_subset(large), 1) + between);
}

// Sums the influences of rows, batch by batch.
class Influences {
 public:
  explicit Influences(Index rows) : sums_(kBatches, rows, 0.0), draws_(kBatches) {}

  // Different batches may be added at once. `rows` gives each point's.
  void add(Index batch, std::span<const double> points, std::span<const Index> rows) {
    for (std::size_t i = 0; i < points.size(); ++i) sums_(batch, rows[i]) += points[i];
    ++draws_[batch];
  }

  // On capacity, which is classes over the mean of F.
  Spread spread(const CapacityResult& result, const Classes& classes, const Design& design) const {
    if (!result.separable || std::ranges::min(draws_) == 0) return {};
    Matrix<double> means = sums_;
    for (Index b = 0; b < kBatches; ++b) {
      scale(means.row(b), -result.capacity / result.critical_dimension * ratio(1, draws_[b]));
    }
    return spread_over_rows(means, classes, design);
  }

 private:
  Matrix<double> sums_;
  std::vector<Index> draws_;
};

JointRun run_whole(const Population& population, const Classes& classes, const JointTask& task,
                   const Job& job) {
  CapacityOptions options{.seed = task.seed, .precision = task.precision, .kappa = task.kappa};
  if (task.least > 0) options.min_draws = task.least;
  const double framing = task.frame ? 0 : framing_share(population, task.precision);
  const auto held = frame_for(population, classes, task.frame, job.part(framing));
  const Job solving = job.part(1 - framing);
  Frame& frame = *held;
  // Margins depend on the labels, and a frame with so many points is first tested without its cone.
  JointRun run{.frame = task.kappa == 0 && classes.rows() <= 2 * frame.rank() ? held : nullptr};
  if (task.errors == nullptr) {
    run.result = capacity_of(frame, options, solving);
    return run;
  }
  const Index with_losses = frame.rank() > kLargeSide
                                ? std::max(2 * kBatches, kInfluenceValues / classes.rows())
                                : kAllSamples;
  Influences influences(classes.rows());
  Index draw = 0;
  const auto observe = [&](const Cone& cone, JointDraws& draws) {
    const Matrix<double> found = point_influences(frame, cone, draws, job);
    for (Index d = 0; d < found.rows(); ++d)
      influences.add(draw++ % kBatches, found.row(d), frame.rows);
  };
  run.result = capacity_of(frame, options, solving, {observe, with_losses});
  run.rows = influences.spread(run.result, classes, *task.errors);
  return run;
}

struct Outcome {
  double dimension = 0;  // The mean of F.
  double separable = 0;  // A share of the draws.
  Index rank = 0;
  std::vector<std::vector<Index>> conflicting_rows;
  std::vector<Index> classes;
};

Outcome solve_subset(const Population& population, const Subset& subset, Index number, Index draws,
                     const JointTask& task, Influences& influences, const Job& job) {
  Frame frame = make_frame(population.subset(subset.rows), subset.classes, job);
  // The cone of inseparable points fills their whole span.
  Outcome outcome{ratio(frame.rank(), 1), 0, frame.rank(), frame.conflicting_rows};
  for (auto& group : outcome.conflicting_rows) {
    for (Index& row : group) row = subset.rows[row];
  }
  const std::uint64_t seed = derive_seed(task.seed, "draws of a subset", number);
  if (frame.rank() == 0 || (frame.rank() > kLargeSide && plainly_inseparable(frame, seed, job))) {
    return outcome;
  }
  JointSampler sampler(frame, seed, job, task.kappa);
  const JointDraws found =
      sampler.draw(0, draws, job, task.errors != nullptr || task.see ? draws : 0);
  if (task.see) task.see(number % kBatches, subset, frame, sampler.cone(), found);
  outcome.dimension = mean(found.projections.values);
  outcome.separable = ratio(std::ranges::count(found.projections.separated, 1), draws);
  if (task.errors != nullptr) {
    std::vector<Index> rows = frame.rows;
    for (Index& row : rows) row = subset.rows[row];
    const Matrix<double> points = point_influences(frame, sampler.cone(), found, job);
    for (Index d = 0; d < draws; ++d) influences.add(number % kBatches, points.row(d), rows);
  }
  return outcome;
}

// Each subset sees only some of a group of identical rows.
std::vector<std::vector<Index>> merged(std::span<const std::vector<Index>> groups) {
  std::map<Index, Index> earlier;
  const auto first_of = [&](Index row) {
    while (earlier.try_emplace(row, row).first->second != row) row = earlier[row];
    return row;
  };
  for (const auto& group : groups) {
    for (const Index row : group) {
      const auto [low, high] = std::minmax({first_of(row), first_of(group[0])});
      earlier[high] = low;
    }
  }
  std::map<Index, std::vector<Index>> by_first;
  for (const auto& [row, before] : earlier) by_first[first_of(before)].push_back(row);
  std::vector<std::vector<Index>> result;
  result.reserve(by_first.size());
  for (auto& [first, rows] : by_first) result.push_back(std::move(rows));
  return result;
}

// Dealing gives every class its turn, so an easy or a hard class adds nothing to the error of the
// mean. What is left of each effect, past those of its classes, does.
void remove_effects_of_classes(std::span<double> effects, std::span<const Outcome> outcomes,
                               Index classes) {
  std::vector<std::vector<Index>> turns(classes);
  for (Index k = 0; k < std::ssize(outcomes); ++k) {
    for (const Index c : outcomes[k].classes) turns[c].push_back(k);
  }
  for (Index sweep = 0; sweep < kSweepsOverClasses; ++sweep) {
    for (const auto& own : turns) {
      double level = 0;
      for (const Index k : own) level += effects[k] * ratio(1, std::ssize(own));
      for (const Index k : own) effects[k] -= level;
    }
  }
  scale(effects, std::sqrt(ratio(std::ssize(effects) - 1, std::ssize(effects) - classes)));
}

CapacityResult pooled(std::span<const Outcome> outcomes, Index draws_each, Index classes,
                      const JointTask& task) {
  std::vector<double> dimensions, separable;
  Index rank = 0;
  std::vector<std::vector<Index>> conflicts;
  for (const Outcome& one : outcomes) {
    dimensions.push_back(one.dimension);
    separable.push_back(one.separable);
    rank = std::max(rank, one.rank);
    conflicts.insert(conflicts.end(), one.conflicting_rows.begin(), one.conflicting_rows.end());
  }
  CapacityResult result =
      capacity_from(std::move(dimensions), task.size.classes_per_draw, rank, mean(separable),
                    {.seed = task.seed, .precision = task.precision, .kappa = task.kappa});
  const Index each = task.size.classes_per_draw;
  if (result.separable && task.shuffling == nullptr && each < classes &&
      result.draws >= kSubsetsForEachClass * classes) {
    remove_effects_of_classes(result.capacity_effects, outcomes, classes);
    result.capacity_mc_se = standard_error(result.capacity_effects);
  }
  result.draws *= draws_each;
  result.conflicting_rows = merged(conflicts);
  return result;
}

}  // namespace

struct SolvedSubsets {
  Subsets subsets;
  Influences influences;
  std::vector<Outcome> outcomes;
};

namespace {

JointRun run_subsets(const Population& population, const Classes& classes, const JointTask& task,
                     const Job& job) {
  const bool large = is_large(population, classes, task.size);
  const Index draws_each = draws_of_subset(large);
  const Index size = problem_size(rows_drawn(classes, task.size), population.features());
  JointRun run{.solved = task.solved};
  if (!run.solved) {
    run.solved = std::make_shared<SolvedSubsets>(
        SolvedSubsets{Subsets(classes, task.size, task.seed, task.shuffling),
                      Influences(task.errors != nullptr ? classes.rows() : 0)});
  }
  Influences& influences = run.solved->influences;
  std::vector<Outcome>& outcomes = run.solved->outcomes;
  const Index fewest = fewest_subsets(large, task);
  Rounds rounds(likely_subsets(population, classes, task));
  double share = 0;
  Index counted = std::ssize(outcomes);
  for (Index wanted = std::max(fewest, task.least), done = std::ssize(outcomes); done < wanted;) {
    std::vector<Subset> round;
    while (done + std::ssize(round) < wanted && std::ssize(round) < 64 * kBatches) {
      round.push_back(run.solved->subsets.next());
    }
    outcomes.resize(done + round.size());
    if (done == counted) share = rounds.share_each(done, counted = wanted);
    for_each_problem(job, kBatches, size, [&](Index batch) {
      for (Index k = batch; k < std::ssize(round); k += kBatches) {
        outcomes[done + k] =
            solve_subset(population, round[k], done + k, draws_each, task, influences, job.part(0));
        for (Index c = 0; c < round[k].classes.count(); ++c) {
          outcomes[done + k].classes.push_back(
              classes.of(round[k].rows[round[k].classes.members(c)[0]]));
        }
        job.advance(share);
      }
    });
    done = std::ssize(outcomes);
    run.result = pooled(outcomes, draws_each, classes.count(), task);
    if (!run.result.separable) break;
    if (task.errors != nullptr) run.rows = influences.spread(run.result, classes, *task.errors);
    if (done < wanted) continue;
    const double reached = run.result.capacity_mc_se / run.result.capacity;
    const double sampling = variance_of(run.rows).se() / run.result.capacity;
    const Index needed = draws_needed(done, reached, precision_needed(sampling, task.precision));
    rounds.expect(needed);
    wanted = std::min(8 * done, needed);
    // The error drops once the classes' own effects can be taken out.
    const Index enough = (kSubsetsForEachClass * classes.count() / kBatches + 1) * kBatches;
    if (done < enough && task.shuffling == nullptr) wanted = std::min(wanted, enough);
  }
  job.advance(rounds.left());
  return run;
}

}  // namespace

std::shared_ptr<Frame> frame_for(const Population& population, const Classes& classes,
                                 std::shared_ptr<Frame> earlier, const Job& job) {
  if (earlier && relabel(*earlier, classes)) return earlier;
  if (earlier) earlier->cone.reset();  // Two would take twice the memory.
  return std::make_shared<Frame>(make_frame(population, classes, job));
}

double joint_seconds(const Population& population, const Classes& classes, const JointTask& task) {
  const JointEffort effort(rows_drawn(classes, task.size), population.features(), task.precision);
  if (solved_whole(population, classes, task)) return effort.total();
  // A step of the batched solver costs as much for a few draws as for several times as many.
  const double draws =
      is_large(population, classes, task.size) ? 32 : ratio(draws_of_subset(false), 1);
  return likely_subsets(population, classes, task) *
         (effort.frame + effort.cone + draws * effort.each_draw);
}

JointRun run_joint(const Population& population, const Classes& classes, const JointTask& task,
                   const Job& job) {
  if (!solved_whole(population, classes, task)) return run_subsets(population, classes, task, job);
  if (task.shuffling == nullptr) return run_whole(population, classes, task, job);
  return run_whole(population, Classes(task.shuffling->shuffled(task.seed, 0)), task, job);
}

}  // namespace popgeom

// The stopping rule, and what is reported where no capacity exists.
#include "capacity/joint.hpp"

#include <cmath>
#include <utility>

#include "capacity/effort.hpp"
#include "capacity/margins.hpp"
#include "core/check.hpp"
#include "popgeom/closed_forms.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// From this size on, one problem keeps all threads busy, and a decision takes a noticeable time.
constexpr Index kLargeProblem = 2'000'000;
constexpr double kMaxDraws = 1e9;

// If half were separable, twelve in a row would fail once in 4,096 times. With many classes and
// points dichotomies differ so little that nearly all or nearly none are.
Index failures_to_give_up(const Frame& frame) {
  return frame.classes >= 16 && 2 * frame.points.size() >= kLargeProblem ? 4 : 12;
}

}  // namespace

void validate(const CapacityOptions& options) {
  require(options.precision >= 1e-3 && options.precision <= 1,
          "precision is a share of the estimate, from 0.001 to 1, not ", options.precision);
  require(options.min_draws >= 2 && options.min_draws <= 1'000'000,
          "min_draws must be from 2 to 1000000, not ", options.min_draws);
  point_capacity(options.kappa);  // Checks the margin.
}

Index draws_needed(Index done, double relative_error, double precision) {
  if (relative_error <= precision || std::isinf(precision)) return done;
  // An undefined error means that every value so far was zero.
  const double growth = std::isnan(relative_error) ? 2 : 1.05 * square(relative_error / precision);
  const auto wanted = static_cast<Index>(std::min(static_cast<double>(done) * growth, kMaxDraws));
  return (wanted / 8 + 1) * 8;
}

CapacityResult capacity_from(std::vector<double> dimensions, Index classes, Index rank,
                             double separable_fraction, const CapacityOptions& options) {
  const Index draws = std::ssize(dimensions);
  const bool separable =
      separable_fraction >= 0.5 && (options.kappa == 0 || limit_extremes(dimensions, rank));
  if (!separable) dimensions.clear();
  const double dimension = mean(dimensions);
  const double capacity = static_cast<double>(classes) / dimension;
  for (double& value : dimensions) value = capacity * (1 - value / dimension);
  return {.capacity = capacity,
          .capacity_mc_se = standard_error(dimensions),
          .critical_dimension = dimension,
          .separable = separable,
          .separable_fraction = separable_fraction,
          .capacity_upper_bound = separable || rank == 0 ? kUndefined : ratio(classes, rank),
          .rank = rank,
          .draws = draws,
          .capacity_effects = std::move(dimensions),
          .options = options};
}

bool plainly_inseparable(const Frame& frame, std::uint64_t seed, const Job& job) {
  if (frame.rank() == 0) return true;
  // Cover (1965): below two points for each dimension, even random signs are mostly separable.
  if (frame.points.rows() <= 2 * frame.rank()) return false;
  const Index tries = failures_to_give_up(frame);
  for (Index first = 0, count = 2; first < tries; first += count, count = tries - first) {
    if (std::ranges::max(separable_dichotomies(frame, seed, first, count, job)) == 1) return false;
  }
  return true;
}

CapacityResult sample_capacity(JointSampler& sampler, Index classes, const CapacityOptions& options,
                               const Job& job, const Observer& observer) {
  const Index rank = sampler.cone().directions().cols;
  std::vector<double> values;
  Index separable = 0;
  double reported = 0;
  for (Index wanted = options.min_draws; std::ssize(values) < wanted;) {
    const Index count = std::min(wanted - std::ssize(values), sampler.batch_limit());
    JointDraws draws = sampler.draw(std::ssize(values), count, job,
                                    std::max<Index>(0, observer.with_losses - std::ssize(values)));
    values.insert(values.end(), draws.projections.values.begin(), draws.projections.values.end());
    separable += std::ranges::count(draws.projections.separated, 1);
    if (observer.see) observer.see(sampler.cone(), draws);

    const Index done = std::ssize(values);
    // Three standard errors short of half: further draws would not change the verdict.
    if (static_cast<double>(done - 2 * separable) > 3 * std::sqrt(static_cast<double>(done))) break;
    if (done == wanted) {
      std::vector<double> limited = values;
      if (options.kappa > 0 && !limit_extremes(limited, rank)) break;
      wanted = draws_needed(done, standard_error(limited) / mean(limited), options.precision);
    }
    const double share = std::max(reported, ratio(done, wanted));
    job.advance(share - std::exchange(reported, share));
  }
  job.advance(1 - reported);

  const double fraction = ratio(separable, std::ssize(values));
  return capacity_from(std::move(values), classes, rank, fraction, options);
}

CapacityResult capacity_of(Frame& frame, const CapacityOptions& options, const Job& job,
                           const Observer& observer) {
  CapacityResult result;
  if (plainly_inseparable(frame, options.seed, job)) {
    result = capacity_from(std::vector<double>(failures_to_give_up(frame)), frame.classes,
                           frame.rank(), 0, options);
    job.advance(1);
  } else {
    const JointEffort effort(std::ssize(frame.rows), frame.rank(), options.precision);
    const double factorising = frame.cone ? 0 : effort.cone / effort.solving();
    JointSampler sampler(frame, options.seed, job, options.kappa);
    job.advance(factorising);
    result = sample_capacity(sampler, frame.classes, options, job.part(1 - factorising), observer);
  }
  result.conflicting_rows = frame.conflicting_rows;
  return result;
}

void for_each_problem(const Job& job, Index count, Index size,
                      const std::function<void(Index)>& task) {
  if (count >= 2 * Index{job.threads()} && size < kLargeProblem) {
    job.parallel_for(count, task);
    return;
  }
  for (Index i = 0; i < count; ++i) task(i);
}

CapacityResult capacity(const Population& population, const Classes& classes,
                        const CapacityOptions& options, const Job& job) {
  validate(options);
  const double framing = framing_share(population, options.precision);
  Frame frame = make_frame(population, classes, job.part(framing));
  return capacity_of(frame, options, job.part(1 - framing));
}

}  // namespace popgeom

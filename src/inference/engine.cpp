// Each stage runs over all representations before the next begins, since each may change the size.
#include "inference/engine.hpp"

#include <cmath>
#include <map>

#include "capacity/geometry.hpp"
#include "capacity/joint.hpp"
#include "inference/joint_run.hpp"
#include "inference/resampling.hpp"
#include "inference/stage_shares.hpp"
#include "inference/survey.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kRowsWorthCondensing = 4096;
constexpr Index kDrawsToProbe = 4;

void validate(std::span<const Representation> representations) {
  require(!representations.empty(), "there is nothing to analyse: the input is empty");
  const Representation& first = representations[0];
  for (const Representation& one : representations) {
    naming(representations.size() > 1 ? one.name : "",
           [&] { one.classes.require_rows(one.population.rows()); });
    require(one.classes.count() == first.classes.count(),
            "capacities compare only at equal numbers of classes, but ", one.name, " has ",
            one.classes.count(), " and ", first.name, " has ", first.classes.count());
  }
}

class Engine {
 public:
  Engine(std::span<const Representation> given, const EstimatorOptions& options,
         const Wanted& wanted)
      : given_(given),
        options_(options),
        wanted_(wanted),
        count_(std::ssize(given)),
        solved_(count_),
        estimated_at_(count_) {}

  std::vector<Measured> run(const Job& job) {
    plan();
    read(job);
    settle_size(job);
    if (!wanted_.estimates) return std::move(found_);
    each(
        [&](Index k) {
          if (estimated_at_[k] != found_[k].size) estimate_joint(k, 0, job.part(shares_[k].joint));
        },
        job);
    share_draws(job.part(0));
    each([&](Index k) { estimate_theory(k, job); }, job);
    each([&](Index k) { finish_control(k, job.part(shares_[k].control_theory)); }, job);
    return std::move(found_);
  }

 private:
  void plan() {
    const std::vector<Index> sizes = shared_class_sizes();
    most_ = std::ranges::max(sizes);
    for (const Representation& one : given_) {
      naming(count_ > 1 ? one.name : "",
             [&] { sizes_.push_back(size_for(sizes, one.population.features(), options_)); });
    }
    shares_ = stage_shares(given_, sizes_, options_, wanted_);
  }

  template <class Task>
  void each(const Task& task, const Job& job) const {
    Index size = 0;
    for (const Measured& one : found_) {
      size = std::max(size, problem_size(rows_drawn(one.read.classes, one.size),
                                         one.read.population.features()));
    }
    for_each_problem(job, count_, size,
                     [&](Index k) { naming(count_ > 1 ? given_[k].name : "", [&] { task(k); }); });
  }

  // Classes of different sizes compare only when all are cut to the smallest.
  std::vector<Index> shared_class_sizes() const {
    std::vector<Index> sizes = class_sizes(given_[0].classes);
    Index smallest = kAllSamples;
    bool alike = true;
    for (const Representation& one : given_) {
      smallest = std::min(smallest, one.classes.smallest());
      alike = alike && class_sizes(one.classes) == sizes;
    }
    if (!alike) std::ranges::fill(sizes, smallest);
    return sizes;
  }

  void read(const Job& job) {
    for (Index k = 0; k < count_; ++k) {
      Representation one = given_[k];
      naming(count_ > 1 ? one.name : "", [&] {
        const Size size = sizes_[k];
        // A few rows of very many cost less than the inner products of all.
        const Index used = one.classes.count() * size.samples_per_class;
        const Job part = job.part(shares_[k].reading);
        if (one.population.rows() <= std::max(4 * used, kRowsWorthCondensing)) {
          one.population = one.population.condensed(part);
        }
        RowSurvey survey = survey_rows(one.population, one.classes, part);
        Design design(one.classes, one.blocks, std::move(survey.original));
        found_.push_back({one, std::move(design), std::move(survey.outlying), size});
      });
    }
  }

  bool automatic() const { return !options_.samples_per_class && !options_.classes_per_draw; }

  // Brings all to the least size among them, but for those that would spoil it.
  void share_size() {
    std::vector<Size> sizes;
    for (const Measured& one : found_) {
      if (!one.apart) sizes.push_back(one.size);
    }
    if (sizes.empty()) return;
    const std::vector<bool> apart =
        automatic() ? spoilers(sizes, most_) : std::vector<bool>(sizes.size());
    const Size common = common_size(sizes, apart);
    for (Index place = 0; Measured& one : found_) {
      if (one.apart) continue;
      one.apart = apart[place++];
      if (one.apart || one.size == common) continue;
      one.size = common;
      one.shuffled.reset();
      one.frame.reset();
    }
  }

  // False if most shuffled draws are inseparable.
  bool try_control(Measured& one, const Job& job) const {
    one.frame.reset();
    JointTask task{.size = one.size,
                   .seed = seed_of(one.read, options_),
                   .shuffling = &one.design,
                   .kappa = options_.kappa};
    if (wanted_.control) {
      task.precision = kControlSlack * options_.precision;
    } else {
      task.least = kDrawsToProbe;
    }
    try {
      JointRun run = run_joint(one.read.population, one.read.classes, task, job);
      one.shuffled = {std::move(run.result)};
      if (one.shuffled->capacity.separable) one.frame = std::move(run.frame);
    } catch (const std::runtime_error& error) {
      one.control_failure = error.what();
      return true;
    }
    return one.shuffled->capacity.separable;
  }

  void settle_size(const Job& job) {
    share_size();
    if (!automatic() && !(wanted_.estimates && wanted_.control)) return;
    std::vector<char> hopeless(count_);
    const auto settle = [&](Index k) {
      Measured& one = found_[k];
      const Size from_shape = one.size;
      for (bool first = true;
           !try_control(one, job.part(first ? shares_[k].control : 0)) && automatic();
           first = false) {
        const std::optional<Size> smaller = step_down(one.size);
        one.size = smaller.value_or(from_shape);
        one.shuffled.reset();
        hopeless[k] = smaller ? 0 : 1;
        if (!smaller) break;
      }
      // The data have their control's matrix, and there is no room to hold every such matrix.
      if (one.frame && wanted_.estimates) estimate_joint(k, 0, job.part(shares_[k].joint));
      if (count_ > 1) one.frame.reset();
    };
    each(settle, job);
    // One that no size helps, such as a constant layer, must not cut the others.
    const bool some_work = std::ranges::count(hopeless, 0) > 0;
    for (Index k = 0; k < count_; ++k) found_[k].apart |= some_work && hopeless[k] != 0;
    share_size();
  }

  // Rows that are copies in one layer only, such as a word's in the embedding, are not so by
  // design.
  const Design& design_for_errors(Index k) const {
    const Design* fullest = nullptr;
    for (const Measured& other : found_) {
      if (other.read.trials != given_[k].trials ||
          !same_labels(other.read.classes, given_[k].classes))
        continue;
      if (fullest == nullptr ||
          other.design.distinct_rows().size() > fullest->distinct_rows().size()) {
        fullest = &other.design;
      }
    }
    return *fullest;
  }

  void estimate_joint(Index k, Index least, const Job& job) {
    Measured& one = found_[k];
    const bool errors = wanted_.rows && one.size.samples_per_class > 1;
    const JointTask task{.size = one.size,
                         .seed = seed_of(one.read, options_),
                         .precision = options_.precision,
                         .least = least,
                         .errors = errors ? &design_for_errors(k) : nullptr,
                         .kappa = options_.kappa,
                         .solved = solved_[k],
                         .frame = std::move(one.frame)};
    JointRun run = run_joint(one.read.population, one.read.classes, task, job);
    solved_[k] = run.solved;
    estimated_at_[k] = one.size;
    CapacityResult& result = run.result;
    result.options = {
        .seed = options_.seed, .precision = options_.precision, .kappa = options_.kappa};
    result.capacity_se = run.se();
    one.values[Measure::kCapacity] = {{result.capacity, result.capacity_effects},
                                      std::move(run.rows)};
    one.estimates.capacity = std::move(result);
  }

  // The draws that only one of two like representations made can be most of their difference's
  // error.
  void share_draws(const Job& job) {
    const auto first = std::ranges::find_if(
        found_, [](const Measured& one) { return !one.apart && one.estimates.capacity.separable; });
    if (first == found_.end() || !wanted_.rows) return;
    const Uncertain& before = first->values[Measure::kCapacity];
    std::vector<Index> alike{first - found_.begin()};
    Index most = std::ssize(before.draws);
    for (Index k = alike[0] + 1; k < count_; ++k) {
      const Uncertain& after = found_[k].values[Measure::kCapacity];
      if (found_[k].apart || after.draws.empty()) continue;
      const std::size_t shared = std::min(before.draws.size(), after.draws.size());
      const double rows = variance_of_change(before.rows, after.rows).value;
      const double now = rows + variance_of_change(before.draws, after.draws).value;
      const double then = rows + variance_of_change(std::span(before.draws).first(shared),
                                                    std::span(after.draws).first(shared))
                                     .value;
      if (!(then < 0.7 * now) || std::abs(after.value - before.value) > 8 * std::sqrt(now))
        continue;
      alike.push_back(k);
      most = std::max(most, std::ssize(after.draws));
    }
    for (const Index k : alike) {
      if (std::ssize(found_[k].values[Measure::kCapacity].draws) < most)
        estimate_joint(k, most, job);
    }
  }

  MeanFieldOptions theory_options(const Measured& one) const {
    return {seed_of(one.read, options_), options_.kappa, options_.draws, options_.rank};
  }

  bool needs_units(Index k) const {
    const auto other_units = [&](const Measured& one) {
      return !one.apart && one.read.units != given_[k].units;
    };
    return wanted_.units ||
           (wanted_.rows && !found_[k].apart && std::ranges::any_of(found_, other_units));
  }

  void estimate_theory(Index k, const Job& job) {
    Measured& one = found_[k];
    MeanFieldResult& theory = one.estimates.mean_field;
    const MeanFieldOptions options = theory_options(one);
    const StageShares& shares = shares_[k];
    theory = run_theory(one.read.population, one.read.classes, one.size.samples_per_class, options,
                        nullptr, job.part(shares.theory));
    theory.options.seed = options_.seed;
    for (const TheoryField& field : kTheoryFields) {
      one.values[field.measure] = {{theory.*field.value, theory.*field.effects}};
    }
    if (wanted_.rows)
      resample_rows(one, design_for_errors(k), options, wanted_, job.part(shares.rows));
    if (needs_units(k))
      resample_units(one, given_[k].population, options, wanted_, job.part(shares.units));
    if (wanted_.classes) resample_classes(one, options, wanted_, job.part(shares.classes));
  }

  void finish_control(Index k, const Job& job) {
    Measured& one = found_[k];
    if (wanted_.control && !one.shuffled && one.control_failure.empty())
      try_control(one, job.part(0));
    one.frame.reset();
    if (!wanted_.control || !one.shuffled) return one.shuffled.reset();
    const MeanFieldOptions options = theory_options(one);
    try {
      one.shuffled->mean_field =
          run_theory(one.read.population, one.read.classes, one.size.samples_per_class, options,
                     &one.design, job.part(0.5));
      one.shuffled->capacity.options = one.estimates.capacity.options;
      one.shuffled->mean_field.options = one.estimates.mean_field.options;
      one.label_statistics = label_statistics(one.read.population, one.read.classes, one.design,
                                              options.seed, job.part(0.5));
    } catch (const std::runtime_error& error) {
      one.control_failure = error.what();
    } catch (const std::invalid_argument& error) {
      one.control_failure = error.what();
    }
    if (!one.control_failure.empty()) one.shuffled.reset();
  }

  std::span<const Representation> given_;
  const EstimatorOptions& options_;
  const Wanted& wanted_;
  Index count_;
  Index most_ = 0;           // Rows in the largest class.
  std::vector<Size> sizes_;  // From the shapes alone.
  std::vector<StageShares> shares_;
  std::vector<Measured> found_;
  std::vector<std::shared_ptr<SolvedSubsets>> solved_;
  std::vector<Size> estimated_at_;
};

}  // namespace

void validate(const EstimatorOptions& options) {
  validate(CapacityOptions{options.seed, options.precision});
  validate(MeanFieldOptions{options.seed, options.kappa, options.draws, options.rank});
  size_for(std::array<Index, 2>{1, 1}, 1, options);  // Checks the size.
}

std::vector<Measured> measure(std::span<const Representation> representations,
                              const EstimatorOptions& options, const Wanted& wanted,
                              const Job& job) {
  validate(options);
  validate(representations);
  return Engine(representations, options, wanted).run(job);
}

std::uint64_t seed_of(const Representation& representation, const EstimatorOptions& options) {
  return representation.trials == 0 ? options.seed
                                    : derive_seed(options.seed, "trials", representation.trials);
}

bool same_labels(const Classes& a, const Classes& b) {
  if (a.rows() != b.rows()) return false;
  for (Index row = 0; row < a.rows(); ++row) {
    if (a.of(row) != b.of(row)) return false;
  }
  return true;
}

Variance variance_of_change(const Measured& before, const Measured& after, Measure measure) {
  const Uncertain& from = before.values[measure];
  const Uncertain& to = after.values[measure];
  const bool paired = before.read.trials == after.read.trials &&
                      same_labels(before.read.classes, after.read.classes);
  Variance total = variance_of_change(from.draws, to.draws) +
                   (paired ? variance_of_change(from.rows, to.rows)
                           : variance_of(from.rows) + variance_of(to.rows));
  if (before.read.units != after.read.units)
    total = total + variance_of(from.units) + variance_of(to.units);
  return total;
}

}  // namespace popgeom

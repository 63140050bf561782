// Watches the draws of joint capacity, and scales what each unit, row and class adds to F.
#include "popgeom/attribution.hpp"

#include <map>

#include "attribution/unit_effects.hpp"
#include "capacity/effort.hpp"
#include "capacity/joint.hpp"
#include "core/memory.hpp"
#include "inference/influence.hpp"
#include "inference/joint_run.hpp"
#include "inference/settled.hpp"
#include "linalg/converted.hpp"

namespace popgeom {
namespace {

// Each row is in about this many subsets at least, so that it has a score and an error.
constexpr Index kLeastAppearances = 4;
constexpr double kBytesOfUnit = 512;
constexpr Index kLargeRank = 200;
constexpr Index kDrawsScoredAtOnce = 128;
constexpr double kLossesAtUnitPrecision = 4;

// Draws by points: what F would lose if each were left out of the data. A class that is drawn whole
// then has a row less, and a larger one gives another in its place.
Matrix<double> losses_without(const Solved& solved, const Classes& classes, Size size,
                              const Job& job) {
  const Frame& frame = solved.frame;
  const Matrix<double>& own = solved.draws.projections.losses;
  Matrix<double> losses = point_influences(frame, solved.cone, solved.draws, job);
  Matrix<double> means(losses.rows(), frame.classes, 0.0);
  const auto share_of = [&](Index i) { return frame.weights[i] * ratio(frame.classes, 1); };
  for (Index d = 0; d < losses.rows(); ++d) {
    for (Index i = 0; i < losses.cols(); ++i)
      means(d, frame.class_of[i]) += share_of(i) * own(d, i);
  }
  for (Index i = 0; i < losses.cols(); ++i) {
    const Index members = classes.size(classes.of(solved.rows[i]));
    if (members > size.samples_per_class) continue;
    // A row with a copy leaves the hull as it was, and a class cannot lose its only point.
    const bool needed = share_of(i) * ratio(members, 1) < 1.5 && share_of(i) < 1 - 1e-9;
    const double centred = 1 / (1 - share_of(i));
    for (Index d = 0; d < losses.rows(); ++d) {
      const double beside_class = centred * (own(d, i) - means(d, frame.class_of[i]));
      losses(d, i) = needed ? losses(d, i) - beside_class + own(d, i) : 0;
    }
  }
  return losses;
}

// Draws by classes. F is the sum over points of weight times height along the target. By Stein's
// lemma each such term has the mean of 1 for a point of the support, which is far steadier where
// large weights cancel. Only the exact solver knows the support, and such cases go to it.
Matrix<double> class_parts(const Solved& solved, const Job& job) {
  const JointDraws& draws = solved.draws;
  const Matrix<double> pulls = signed_weights(draws);
  Matrix<double> heights(pulls.rows(), pulls.cols());
  solved.cone.products().heights(job, draws.targets, heights);
  Matrix<double> parts(pulls.rows(), solved.frame.classes, 0.0);
  const bool counting = 2 * draws.projections.solved_exactly >= pulls.rows();
  for (Index d = 0; d < pulls.rows(); ++d) {
    const double value = draws.projections.values[d];
    // The weights of an inseparable draw are arbitrary, so its classes share alike.
    if (draws.projections.separated[d] == 0) {
      std::ranges::fill(parts.row(d), value * ratio(1, parts.cols()));
      continue;
    }
    for (Index i = 0; i < pulls.cols(); ++i) {
      if (pulls(d, i) == 0) continue;
      parts(d, solved.frame.class_of[i]) +=
          counting ? 1 : pulls(d, i) * heights(d, i) * solved.cone.lengths()[i];
    }
  }
  return parts;
}

struct Effects {
  Tally rows;
  Tally classes;
  std::optional<UnitEffects> units;
};

void add(const Solved& solved, const Measured& data, Effects& effects, const Job& job) {
  const Classes& classes = data.read.classes;
  const bool pooled = solved.batch.has_value();
  effects.rows.add(losses_without(solved, classes, data.size, job), pooled,
                   [&](Index i) { return solved.rows[i]; });
  std::vector<Index> class_of(solved.frame.classes);
  for (Index i = 0; i < std::ssize(solved.rows); ++i) {
    class_of[solved.frame.class_of[i]] = classes.of(solved.rows[i]);
  }
  effects.classes.add(class_parts(solved, job), pooled, [&](Index c) { return class_of[c]; });
}

// In a large frame a draw's losses cost as much as solving it, so only the first draws get them.
Index draws_with_losses(const Frame& frame, double precision) {
  if (frame.rank() <= kLargeRank) return kAllSamples;
  return std::max<Index>(
      2 * kBatches, std::llround(kLossesAtUnitPrecision / square(precision)) / frame.points.rows());
}

CapacityResult watch_whole(const Measured& data, const AttributionOptions& options,
                           Effects& effects, const Job& job) {
  const auto held = frame_for(data.read.population, data.read.classes, data.frame, job.part(0));
  Frame& frame = *held;
  // The units' scores read all the features again, so they wait for many draws.
  JointDraws waiting;
  const auto score_waiting = [&] {
    if (waiting.targets.rows() > 0)
      effects.units->add({frame, *frame.cone, waiting, frame.rows}, job);
    waiting = {};
  };
  const auto see = [&](const Cone& cone, JointDraws& draws) {
    add({frame, cone, draws, frame.rows}, data, effects, job);
    if (!effects.units) return;
    waiting.targets = stacked(waiting.targets, draws.targets);
    waiting.signs = stacked(waiting.signs, draws.signs);
    waiting.projections.weights = stacked(waiting.projections.weights, draws.projections.weights);
    if (waiting.targets.rows() >= kDrawsScoredAtOnce) score_waiting();
  };
  CapacityResult result = capacity_of(frame, {options.seed, options.precision}, job,
                                      {see, draws_with_losses(frame, options.precision)});
  score_waiting();
  return result;
}

CapacityResult watch_subsets(const Measured& data, const AttributionOptions& options,
                             Effects& effects, const Job& job) {
  const Classes& classes = data.read.classes;
  const auto [drawn, samples] = data.size;
  const Index to_cover = (classes.count() * classes.largest() - 1) / (drawn * samples) + 1;
  JointTask task{data.size, options.seed, options.precision,
                 kBatches * ((kLeastAppearances * to_cover - 1) / kBatches + 1)};
  std::vector<Effects> batches(kBatches, effects);
  task.see = [&](Index batch, const Subset& subset, const Frame& frame, const Cone& cone,
                 const JointDraws& draws) {
    std::vector<Index> rows = frame.rows;
    for (Index& row : rows) row = subset.rows[row];
    const Solved solved{frame, cone, draws, rows, batch};
    add(solved, data, batches[batch], job);
    if (auto& units = batches[batch].units) units->add(solved, job);
  };
  CapacityResult result = run_joint(data.read.population, classes, task, job).result;
  for (const Effects& batch : batches) {
    effects.rows.add(batch.rows);
    effects.classes.add(batch.classes);
    if (effects.units && batch.units) effects.units->add(*batch.units);
  }
  return result;
}

// The chance that a row is drawn, where its class is.
double chance_in_class(const Measured& data, Index row) {
  const Classes& classes = data.read.classes;
  return std::min(1.0, ratio(data.size.samples_per_class, classes.size(classes.of(row))));
}

void score_rows(const Tally& tally, const Measured& data, double dimension, Attribution& result) {
  const double class_chance = ratio(data.size.classes_per_draw, data.read.classes.count());
  for (Index row = 0; row < data.read.classes.rows(); ++row) {
    const double factor = class_chance * chance_in_class(data, row) / dimension;
    // A row that no frame held is the copy of another, which stays if this one goes.
    const bool held = !std::isnan(tally.mean(row));
    result.samples.push_back(factor * (held ? tally.mean(row) : 0));
    result.samples_se.push_back(factor * (held ? tally.se(row) : 0));
  }
  for (const auto& group : result.conflicting_rows) {
    for (const Index row : group) result.samples[row] = result.samples_se[row] = kUndefined;
  }
}

// Of each class's part of F, from the effects of its own rows.
std::vector<double> sampling_variances(const Tally& tally, const Measured& data) {
  const Classes& classes = data.read.classes;
  std::vector<double> effects(classes.rows());
  std::vector<double> means(classes.count());
  std::vector<double> variances(classes.count());
  for (Index row = 0; row < classes.rows(); ++row) {
    if (std::isnan(tally.se(row))) continue;
    const Index c = classes.of(row);
    effects[row] = chance_in_class(data, row) * tally.mean(row);
    means[c] += effects[row] * ratio(1, classes.size(c));
    variances[c] -= square(chance_in_class(data, row) * tally.se(row));
  }
  for (const auto& cluster : data.design.clusters()) {
    std::map<Index, double> sums;
    for (const Index row : cluster) sums[classes.of(row)] += effects[row] - means[classes.of(row)];
    for (const auto& [c, total] : sums) variances[c] += square(total);
  }
  // The part of an effect that all classes of a draw share moves no class's share.
  scale(variances, square(1 - ratio(1, data.size.classes_per_draw)));
  return variances;
}

void score_classes(const Effects& effects, const Measured& data, Attribution& result) {
  const Index count = data.read.classes.count();
  std::vector<double> variances = sampling_variances(effects.rows, data);
  double total = 0;
  for (Index c = 0; c < count; ++c) {
    total += result.separable ? effects.classes.mean(c) : kUndefined;
    variances[c] = std::max(0.0, variances[c]) + square(effects.classes.se(c));
  }
  const double all = sum(variances);
  for (Index c = 0; c < count; ++c) {
    const double share = effects.classes.mean(c) / total;
    result.classes.push_back(share);
    result.classes_se.push_back(
        std::sqrt(square(1 - share) * variances[c] + square(share) * (all - variances[c])) / total);
    result.class_capacity.push_back(result.capacity / (share * ratio(count, 1)));
  }
}

void score_units(const UnitEffects& effects, double dimension, Attribution& result) {
  const std::vector<Mean> means = effects.means();
  for (Index k = 0; k < std::ssize(means); ++k) {
    const bool is_group = k >= std::ssize(means) - effects.groups();
    (is_group ? result.groups : result.units).push_back(-means[k].value / dimension);
    (is_group ? result.groups_se : result.units_se).push_back(means[k].se / dimension);
  }
}

std::vector<std::uint64_t> bits_by_cluster(const Measured& data, std::uint64_t seed) {
  std::vector<std::uint64_t> bits(data.read.classes.rows());
  Random random(seed, "signs of clusters");
  for (const auto& cluster : data.design.clusters()) {
    const std::uint64_t own = random.bits();
    for (const Index row : cluster) bits[row] = own;
  }
  return bits;
}

}  // namespace

Attribution attribution(const Population& population, const Classes& classes,
                        const AttributionOptions& options, const Job& job) {
  const auto& groups = options.group_of_unit;
  if (!groups.empty()) {
    require(population.has_features(),
            "sums over groups of units need the features themselves, "
            "and the population holds only their inner products");
    require(std::ssize(groups) == population.features(), "there are ", population.features(),
            " units, but a group is given for ", groups.size());
    require(std::ranges::min(groups) >= 0 && std::ranges::max(groups) < population.features(),
            "groups of units must be numbered from 0");
  }
  // Settling the size reads the data, and factorises them if they are whole.
  const bool likely_whole = 2 * population.rows() <= 3 * population.features();
  const double reading =
      likely_whole ? std::sqrt(framing_share(population, options.precision)) : 0.1;
  const Measured data =
      settled({"", population, classes, options.blocks}, options, job.part(reading));
  const std::vector<std::uint64_t> bits = bits_by_cluster(data, options.seed);
  Effects effects{Tally(classes.rows()), Tally(classes.count())};
  const bool whole = is_whole(classes, data.size);
  if (population.has_features()) {
    require_memory(kBytesOfUnit * ratio(population.features() * (whole ? 1 : 1 + kBatches), 1),
                   sentence("scores for ", population.features(), " units"),
                   "pool the features first");
    effects.units.emplace(population, groups, bits);
  }
  const auto watch = whole ? watch_whole : watch_subsets;
  const CapacityResult joint = watch(data, options, effects, job.part(1 - reading));

  Attribution result{data.size, joint.capacity, joint.capacity_mc_se, joint.separable, joint.draws};
  result.conflicting_rows = joint.conflicting_rows;
  result.options = options;
  score_rows(effects.rows, data, joint.critical_dimension, result);
  score_classes(effects, data, result);
  if (effects.units) score_units(*effects.units, joint.critical_dimension, result);
  return result;
}

}  // namespace popgeom

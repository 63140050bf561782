// Runs the engine, and decides what is compared with what.
#include "popgeom/analysis.hpp"

#include <cmath>
#include <iterator>
#include <map>

#include "analysis/change.hpp"
#include "geometry/picture.hpp"
#include "inference/findings.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// The first that could be measured or, failing that, the first at the shared size.
Index baseline_of(std::span<const Measured> all, std::span<const Index> members) {
  return std::ranges::min(members, {}, [&](Index k) {
    return std::pair(all[k].apart, !all[k].estimates.capacity.separable);
  });
}

std::vector<Finding> changes(std::span<const Measured> all, bool ordered) {
  std::vector<TimeAndGroup> places;
  for (const Measured& one : all) places.emplace_back(one.read.time, one.read.group);
  const auto first = [&](std::span<const Index> members) { return baseline_of(all, members); };
  std::vector<Finding> findings;
  for (const auto& [subject, versus] : compared_pairs(places, ordered, first)) {
    add_changes(all, subject, versus, findings);
  }
  correct(findings);
  return findings;
}

RepresentationResult result_of(const Measured& one, std::uint64_t seed, Dependence dependence) {
  RepresentationResult result{one.estimates,
                              one.size,
                              one.read.name,
                              one.read.population.rows(),
                              one.read.population.features(),
                              seed,
                              one.apart,
                              dependence,
                              one.design.blocks()};
  result.repeated_rows = result.samples - std::ssize(one.design.distinct_rows());
  result.outlying_rows = one.outlying_rows;
  result.shuffled = one.shuffled;
  result.control_failure = one.control_failure;
  if (one.shuffled) {
    const CapacityResult& real = one.estimates.capacity;
    const CapacityResult& level = one.shuffled->capacity;
    result.times_shuffled = real.capacity / level.capacity;
    result.times_shuffled_se =
        result.times_shuffled *
        std::hypot(real.capacity_se / real.capacity, level.capacity_mc_se / level.capacity);
  }
  return result;
}

}  // namespace

std::vector<std::pair<Index, Index>> compared_pairs(const std::vector<TimeAndGroup>& places,
                                                    bool ordered, const BaselineOf& baseline_of) {
  std::map<std::string, std::vector<Index>> courses;
  std::map<std::optional<double>, std::vector<Index>> side_by_side;
  for (Index k = 0; k < std::ssize(places); ++k) {
    auto [place, group] = places[k];
    if (!place && ordered && !group.empty()) place = ratio(std::ssize(courses[group]), 1);
    if (place) courses[group].push_back(k);
    side_by_side[place].push_back(k);
  }
  std::vector<std::pair<Index, Index>> pairs;
  const auto against_first = [&](std::span<const Index> members) {
    const Index first = baseline_of ? baseline_of(members) : members.front();
    for (const Index k : members) {
      if (k != first) pairs.emplace_back(k, first);
    }
  };
  for (const auto& [group, members] : courses) against_first(members);
  for (const auto& [place, members] : side_by_side) {
    if (ordered) against_first(members);
    for (Index later = 1; !ordered && later < std::ssize(members); ++later) {
      for (Index k = 0; k < later; ++k) pairs.emplace_back(members[later], members[k]);
    }
  }
  return pairs;
}

AnalysisResult analyze(const std::vector<Representation>& representations,
                       const AnalysisOptions& options, const Job& job) {
  const std::vector<Measured> all =
      measure(representations, options, {.control = options.shuffled}, job);
  const Index count = std::ssize(all);
  AgainstShuffled control = against_shuffled(all);
  const Index baseline = baseline_of(all, all_indices(count));
  const Measured& first = all[baseline];
  AnalysisResult result{first.size, {}, std::move(control.findings), baseline};
  result.options = options;
  if (!is_whole(first.read.classes, first.size)) {
    result.subsets =
        std::max<Index>(kBatches, std::ssize(first.estimates.capacity.capacity_effects));
  }
  for (Index k = 0; k < count; ++k) {
    RepresentationResult& one = result.representations.emplace_back(
        result_of(all[k], seed_of(representations[k], options), control.dependence[k]));
    result.samples_per_class_available =
        std::max(result.samples_per_class_available, all[k].read.classes.largest());
    if (k != baseline && !one.apart) one.change = change_between(first, all[k]);
  }
  job.parallel_for(count, [&](Index k) {
    const Measured& one = all[k];
    result.representations[k].picture = picture_of(one.read.population, one.read.classes,
                                                   one.design, one.size, options.seed, job.part(0));
  });
  for (const Finding& one : result.findings) result.representations[one.subject].p = one.p;
  std::ranges::copy(changes(all, options.ordered), std::back_inserter(result.findings));
  return result;
}

}  // namespace popgeom

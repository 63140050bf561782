// Every estimate carries its draws' effects, so one formula gives the error of any difference.
#include "analysis/combine.hpp"

#include <cmath>
#include <set>

#include "capacity/geometry.hpp"
#include "capacity/joint.hpp"
#include "popgeom/closed_forms.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

template <class Getter>
std::vector<double> collect(std::span<const Estimates> subsets, const Getter& get) {
  std::vector<double> values;
  for (const Estimates& one : subsets) values.push_back(static_cast<double>(get(one)));
  return values;
}

template <class Getter>
void average_geometry(std::span<const Estimates> subsets, const Getter& get, Geometry& result) {
  for (const auto& measure : kGeometryMeasures) {
    // Capacity is averaged as its inverse, as it is over classes.
    const bool inverse = measure.value == &Geometry::capacity;
    std::vector<double> values = collect(subsets, [&](const Estimates& one) {
      return inverse ? 1 / (get(one).*measure.value) : get(one).*measure.value;
    });
    const double centre = mean(values);
    for (double& value : values) value = (value - centre) * (inverse ? -1 / square(centre) : 1);
    result.*measure.value = inverse ? 1 / centre : centre;
    result.*measure.error = standard_error(values);
    result.*measure.effects = std::move(values);
  }
}

MeanFieldResult average_mean_field(std::span<const Estimates> subsets) {
  MeanFieldResult result = subsets[0].mean_field;
  average_geometry(
      subsets, [](const Estimates& one) -> const Geometry& { return one.mean_field; }, result);
  for (std::size_t c = 0; c < result.per_class.size(); ++c) {
    ClassGeometry& pooled = result.per_class[c];
    const auto of_class = [&](const Estimates& one) -> const ClassGeometry& {
      return one.mean_field.per_class[c];
    };
    average_geometry(subsets, of_class, pooled);
    for (const Estimates& one : subsets) {
      if (pooled.undefined_reason.empty()) pooled.undefined_reason = of_class(one).undefined_reason;
    }
  }
  for (const auto member :
       {&MeanFieldResult::center_correlation, &MeanFieldResult::center_correlation_abs,
        &MeanFieldResult::center_correlation_uncentered}) {
    result.*member =
        mean(collect(subsets, [&](const Estimates& one) { return one.mean_field.*member; }));
  }
  result.rank = std::llround(
      mean(collect(subsets, [](const Estimates& one) { return one.mean_field.rank; })));
  result.ball_capacity = ball_capacity_of(result, result.options.kappa);
  return result;
}

CapacityResult average_capacity(std::span<const Estimates> subsets) {
  const Index classes = std::ssize(subsets[0].mean_field.per_class);
  const double fraction =
      mean(collect(subsets, [](const Estimates& one) { return one.capacity.separable_fraction; }));
  Index rank = 0;
  Index draws = 0;
  std::set<std::vector<Index>> conflicts;
  for (const Estimates& one : subsets) {
    rank = std::max(rank, one.capacity.rank);
    draws += one.capacity.draws;
    conflicts.insert(one.capacity.conflicting_rows.begin(), one.capacity.conflicting_rows.end());
  }
  // The cone of inseparable points fills their whole span.
  const auto dimension = [&](const Estimates& one) {
    return one.capacity.separable ? one.capacity.critical_dimension : static_cast<double>(rank);
  };
  CapacityResult result = capacity_from(collect(subsets, dimension), classes, rank, fraction,
                                        subsets[0].capacity.options);
  result.draws = draws;
  result.conflicting_rows.assign(conflicts.begin(), conflicts.end());
  return result;
}

// The two share their first draws, and one may have more.
double error_of_difference(std::span<const double> before, std::span<const double> after) {
  if (before.size() < 2 || after.size() < 2) return kUndefined;
  const std::size_t longer = std::max(before.size(), after.size());
  std::vector<double> terms(longer);
  for (std::size_t d = 0; d < after.size(); ++d)
    terms[d] = after[d] / static_cast<double>(after.size());
  for (std::size_t d = 0; d < before.size(); ++d)
    terms[d] -= before[d] / static_cast<double>(before.size());
  return std::sqrt(variance(terms) * static_cast<double>(longer));
}

// Splits the logarithm of the ratio, averaging over which of radius and dimension changes first.
void split_into_causes(const Estimates& before, const Estimates& after, Change& change) {
  const auto log_ball = [](const Estimates& with_radius, const Estimates& with_dimension) {
    const double radius = with_radius.mean_field.radius;
    const double dimension = with_dimension.mean_field.dimension;
    return std::isnan(radius + dimension) ? kUndefined
                                          : std::log(ball_capacity(0, radius, dimension));
  };
  const double both = log_ball(after, after) - log_ball(before, before);
  const double radius_less_dimension = log_ball(after, before) - log_ball(before, after);
  const double log_ratio = std::log(after.capacity.capacity / before.capacity.capacity);
  const double unit =
      std::abs(log_ratio) < 1e-9 ? before.capacity.capacity : change.capacity / log_ratio;
  change.due_to_radius = unit * (both + radius_less_dimension) / 2;
  change.due_to_dimension = unit * (both - radius_less_dimension) / 2;
  change.due_to_correlation = change.capacity - unit * both;
}

}  // namespace

Estimates average(std::span<const Estimates> subsets) {
  if (subsets.size() == 1) return subsets[0];
  return {average_capacity(subsets), average_mean_field(subsets)};
}

Change change_between(const Estimates& before, const Estimates& after) {
  const MeanFieldResult& from = before.mean_field;
  const MeanFieldResult& to = after.mean_field;
  Change change{
      .capacity = after.capacity.capacity - before.capacity.capacity,
      .capacity_mc_se =
          error_of_difference(before.capacity.capacity_effects, after.capacity.capacity_effects),
      .mean_field_capacity = to.capacity - from.capacity,
      .mean_field_capacity_mc_se = error_of_difference(from.capacity_effects, to.capacity_effects),
      .radius = to.radius - from.radius,
      .radius_mc_se = error_of_difference(from.radius_effects, to.radius_effects),
      .dimension = to.dimension - from.dimension,
      .dimension_mc_se = error_of_difference(from.dimension_effects, to.dimension_effects)};
  split_into_causes(before, after, change);
  return change;
}

}  // namespace popgeom

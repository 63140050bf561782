// Measures each representation by itself, and then takes differences.
#include "popgeom/compare.hpp"

#include <utility>

#include "compare/class_distances.hpp"
#include "compare/curves.hpp"
#include "compare/local_global.hpp"
#include "compare/prototypes.hpp"
#include "compare/scatter.hpp"
#include "compare/search.hpp"
#include "core/memory.hpp"
#include "inference/stage_shares.hpp"
#include "stats/correlation.hpp"
#include "stats/mixed_model.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kViewComponents = 2;
constexpr Index kMaxPermutations = 10'000'000;

// All that is known of one representation without the other.
struct Geometry {
  Geometry(const Points& measured, const Classes& classes, Index k, ScatterOf form, const Job& job)
      : points(measured),
        prototypes(points, classes, job.part(0.02)),
        ranks(standard_ranks(prototypes.distances, job)),
        mean_distances(class_distances(points, classes, job.part(pairs_share()))),
        neighbors(find_neighbors(points, k, job.part(0.88 - pairs_share()))),
        purity(purity_curves(neighbors, classes, job)),
        scatter(points, prototypes.grand_mean, form, job.part(0.1)) {}

  double pairs_share() const { return points.kind() == Distance::kCosine ? 0.02 : 0.6; }

  const Points& points;
  Prototypes prototypes;
  std::optional<Matrix<double>> ranks;
  Matrix<double> mean_distances;
  Neighbors neighbors;
  Curves purity;
  Scatter scatter;
};

Matrix<double> changes(const Matrix<double>& before, const Matrix<double>& after) {
  Matrix<double> result(before.rows(), before.cols());
  std::transform(before.data(), before.data() + before.size(), after.data(), result.data(),
                 change_between);
  return result;
}

std::vector<double> means_to_others(const Matrix<double>& distances) {
  std::vector<double> means(distances.rows());
  for (Index c = 0; c < distances.rows(); ++c) {
    means[c] = sum(distances.row(c)) * ratio(1, distances.rows() - 1);
  }
  return means;
}

void add_compaction(Comparison& result, const Prototypes& before, const Prototypes& after,
                    const Classes& classes) {
  std::vector<double> values(classes.rows());
  std::ranges::transform(before.row_distances, after.row_distances, values.begin(), change_between);
  MixedModel fit = fit_mixed_model(values, classes);
  result.compaction = {.mean = fit.mean,
                       .se = fit.se,
                       .df = fit.df,
                       .p = fit.p,
                       .class_variance = fit.class_variance,
                       .residual_variance = fit.residual_variance,
                       .distance_before = mean(before.row_distances),
                       .changes = std::move(values)};
  result.per_class.compaction = std::move(fit.class_means);
  for (Index c = 0; c < classes.count(); ++c) result.per_class.size.push_back(classes.size(c));
}

void add_neighbors(Comparison& result, const Geometry& before, const Geometry& after,
                   const Classes& classes, const Job& job) {
  result.purity_before = before.purity.overall;
  result.purity_after = after.purity.overall;
  result.purity_change = after.purity.overall;
  add_scaled(result.purity_change, -1, before.purity.overall);
  result.purity_change_se = change_errors(before.purity, after.purity, classes);
  result.purity_chance = chance_purity(classes);
  result.purity_ceiling = purity_ceiling(classes, before.neighbors.cols());
  Overlap overlap = overlap_curves(before.neighbors, after.neighbors, classes, job);
  result.neighbor_overlap = std::move(overlap.share.overall);
  result.overlap_purity = std::move(overlap.purity.overall);
  result.per_class.purity_before = before.purity.per_class;
  result.per_class.purity_after = after.purity.per_class;
  result.per_class.neighbor_overlap = std::move(overlap.share.per_class);
  result.per_class.overlap_purity = std::move(overlap.purity.per_class);
}

void add_separation(Comparison& result, const Prototypes& before, const Prototypes& after) {
  result.prototype_distances_before = before.distances;
  result.prototype_distances_after = after.distances;
  ClassChanges& per_class = result.per_class;
  per_class.separation = means_to_others(before.distances);
  per_class.separation_change = means_to_others(changes(before.distances, after.distances));
  result.separation = mean(per_class.separation);
  result.separation_change = mean(per_class.separation_change);
  // The jackknife over classes, in closed form: each class is in two of every `count` pairs.
  const Index count = before.distances.rows();
  result.separation_change_se =
      count > 2 ? ratio(2 * (count - 1), count - 2) * standard_error(per_class.separation_change)
                : kUndefined;
}

void add_similarities(Comparison& result, const Geometry& before, const Geometry& after,
                      const Job& job) {
  if (before.ranks && after.ranks) {
    const Correlation test =
        mantel(*before.ranks, *after.ranks, result.options.permutations, result.options.seed, job);
    result.rsa = {test.value, test.p, test.permutations};
  } else {
    result.absent["rsa"] = "it needs three or more prototypes, not all equally far apart";
  }
  result.cka = before.scatter.cka(after.scatter, job);
  if (!result.cka) result.absent["cka"] = "it needs four or more rows, not all equally far apart";
}

// Where `before`'s principal components put the prototypes of `shown`.
Matrix<double> project(const Geometry& shown, const Geometry& before,
                       const Components& components) {
  const Prototypes& prototypes = shown.prototypes;
  std::vector<double> origin = before.prototypes.grand_mean;
  if (!shown.points.origin().empty()) {
    add_scaled(origin, -1, before.points.origin());
    add_scaled(origin, 1, shown.points.origin());
  }
  Matrix<double> projected(prototypes.means.rows(), kViewComponents);
  for (Index c = 0; c < projected.rows(); ++c) {
    Matrix<double> centred(prototypes.means.view().row_range(c, 1));
    add_scaled(centred.row(0), -1, origin);
    for (Index i = 0; i < kViewComponents; ++i) {
      projected(c, i) = dot(centred.row(0), components.axes.row(i));
    }
  }
  return projected;
}

// For each class, the distance between its two prototypes, each about its own origin.
std::vector<double> prototype_shifts(const Geometry& before, const Geometry& after) {
  std::vector<double> shifts;
  for (Index c = 0; c < before.prototypes.means.rows(); ++c) {
    Matrix<double> from(before.prototypes.means.view().row_range(c, 1));
    Matrix<double> to(after.prototypes.means.view().row_range(c, 1));
    before.points.place(from.row(0));
    after.points.place(to.row(0));
    shifts.push_back(before.points.distance(from.row(0), to.row(0)));
  }
  return shifts;
}

// Why one representation cannot be subtracted from the other, or nothing if it can.
std::string unlike_axes(const Points& before, const Points& after) {
  if (before.has_own_axes() || after.has_own_axes()) {
    return "these need the features, and only inner products were given";
  }
  if (before.features() == after.features()) return "";
  return sentence("the widths differ (", before.features(), " and ", after.features(),
                  " features)");
}

void add_shifts(Comparison& result, const Geometry& before, const Geometry& after,
                const std::optional<Components>& components, const Classes& classes,
                const Job& job) {
  if (const std::string reason = unlike_axes(before.points, after.points); !reason.empty()) {
    for (const char* name : {"mean_shift", "prototype_shift", "pca", "local_global"}) {
      result.absent[name] = reason;
    }
    job.advance(1);
    return;
  }
  result.mean_shift =
      std::sqrt(squared_distance(before.prototypes.centre, after.prototypes.centre));
  result.prototype_spread = before.prototypes.spread();
  std::vector<double>& shifts = result.per_class.prototype_shift;
  shifts = prototype_shifts(before, after);
  result.prototype_shift = mean(shifts);
  result.prototype_shift_se = standard_error(shifts);
  if (components) {
    result.pca = {project(before, before, *components), project(after, before, *components),
                  components->variance_ratios};
  } else {
    result.absent["pca"] = "all rows are the same before";
  }
  result.local_global =
      local_against_global(before.points, after.points, classes, result.options, job);
  if (!result.local_global) {
    result.absent["local_global"] =
        "it needs three or more classes of two or more rows, that differ in both changes";
  }
}

// Refuses at once what cannot be done, and returns the greatest width.
Index check_sizes(std::span<const Stage> stages, const Classes& classes) {
  require(stages.size() >= 2, "a comparison needs at least two representations");
  const Index rows = stages.front().population.rows();
  Index widest = 0;
  for (const auto& [name, population, units] : stages) {
    require(population.rows() == rows, stages.front().name, " has ", rows, " rows and ", name,
            " has ", population.rows(),
            ": both must hold the same stimuli in the same order (unpaired trials are for "
            "contrast)");
    widest = std::max(widest, population.has_features() ? population.features() : rows + 1);
  }
  classes.require_rows(rows);
  const auto count = static_cast<double>(classes.count());
  require_memory(
      8 * count *
          (count * static_cast<double>(3 * stages.size() + 6) + 3 * static_cast<double>(widest)),
      sentence("the prototypes of ", classes.count(), " classes"), "use fewer classes");
  require_memory(24 * square(static_cast<double>(std::min(rows, widest))),
                 sentence("CKA of ", rows, " rows by ", widest, " features"),
                 "use fewer rows or features");
  return widest;
}

std::vector<Comparison> compare_geometry(std::span<const Stage> stages, const Classes& classes,
                                         const CompareOptions& options, const Job& job) {
  const Index widest = check_sizes(stages, classes);
  const ScatterOf form = classes.rows() <= widest ? ScatterOf::kRows : ScatterOf::kFeatures;
  const Index k = usable_neighbors(options.k, classes.rows(), widest);
  const Job each = job.part(ratio(1, std::ssize(stages)));
  std::vector<Points> points;
  points.reserve(stages.size());
  for (const Stage& stage : stages) {
    naming(stage.name, [&] {
      points.emplace_back(stage.population, options.distance, each.part(0.02),
                          centring(classes, options));
    });
  }
  const auto measure = [&](Index i, double share) {
    return naming(stages[i].name,
                  [&] { return Geometry(points[i], classes, k, form, each.part(share)); });
  };

  const Geometry before = measure(0, 0.98);
  const auto components = before.scatter.principal_components(kViewComponents, job);
  std::vector<Comparison> results;
  for (Index i = 1; i < std::ssize(stages); ++i) {
    const Geometry after = measure(i, 0.8);
    Comparison result{
        .options = options, .before_name = stages[0].name, .after_name = stages[i].name};
    result.distance_change = changes(before.mean_distances, after.mean_distances);
    add_compaction(result, before.prototypes, after.prototypes, classes);
    add_neighbors(result, before, after, classes, job);
    add_separation(result, before.prototypes, after.prototypes);
    add_similarities(result, before, after, each.part(0.15));
    add_shifts(result, before, after, components, classes, each.part(0.03));
    results.push_back(std::move(result));
  }
  return results;
}

// One analysis of all stages, so that all pairs have one class size.
void add_capacity(std::span<Comparison> results, std::span<const Stage> stages,
                  const Classes& classes, const CompareOptions& options, const Job& job) {
  std::vector<Representation> all;
  for (const auto& [name, population, units] : stages)
    all.push_back({name, population, classes, options.blocks, 0, units});
  AnalysisOptions settings;
  settings.seed = options.seed;
  settings.samples_per_class = options.samples_per_class;
  settings.classes_per_draw = options.classes_per_draw;
  settings.shuffled = false;
  const AnalysisResult found = analyze(all, settings, job);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const RepresentationResult& first = found.representations[0];
    const RepresentationResult& later = found.representations[i + 1];
    if (first.apart || later.apart || found.baseline != 0) {
      results[i].absent["capacity"] =
          sentence((first.apart || !later.apart ? first : later).name,
                   " is too narrow or degenerate to be measured at the size of the others");
      continue;
    }
    CapacityChange& change = results[i].capacity.emplace(
        CapacityChange{later.change.value_or(Change()), later, first, later});
    for (Finding one : found.findings) {
      if (std::cmp_equal(std::exchange(one.subject, 1), i + 1)) change.findings.push_back(one);
    }
  }
}

// Of the time, for the progress bar. The search for neighbours takes most of it.
double geometry_share(const Population& population, const Classes& classes) {
  const double rows = ratio(population.rows(), 1);
  const double seconds = rows * ratio(population.features(), 1) * (5e-12 * rows + 2e-8);
  return seconds / (seconds + estimates_seconds(population, classes));
}

}  // namespace

std::vector<Comparison> compare_sequence(std::span<const Stage> stages, const Classes& classes,
                                         const CompareOptions& options, const Job& job) {
  require(options.folds >= 2, "folds must be at least 2, not ", options.folds);
  require(options.permutations >= 1 && options.permutations <= kMaxPermutations,
          "permutations must be between 1 and ", kMaxPermutations, ", not ", options.permutations);
  require(options.samples_per_class.value_or(1) >= 1, "samples_per_class must be at least 1");
  if (!options.capacity) return compare_geometry(stages, classes, options, job);
  const double geometry = stages.empty() ? 1 : geometry_share(stages[0].population, classes);
  std::vector<Comparison> results = compare_geometry(stages, classes, options, job.part(geometry));
  try {
    add_capacity(results, stages, classes, options, job.part(1 - geometry));
  } catch (const std::invalid_argument& refusal) {
    // Too large a job, say. The rest still stands.
    for (Comparison& result : results) result.absent["capacity"] = refusal.what();
  }
  return results;
}

Comparison compare(const Population& before, const Population& after, const Classes& classes,
                   const CompareOptions& options, const Job& job) {
  const Stage stages[] = {{"before", before}, {"after", after}};
  return std::move(compare_sequence(stages, classes, options, job).front());
}

}  // namespace popgeom

// A trial fixes one dichotomy and one sequence of random features, and varies how many are kept.
#include "popgeom/simulated_capacity.hpp"

#include <cmath>
#include <memory>
#include <mutex>

#include "capacity/effort.hpp"
#include "capacity/joint.hpp"
#include "capacity/margins.hpp"
#include "capacity/threshold_search.hpp"
#include "core/check.hpp"
#include "core/random.hpp"
#include "inference/simulation.hpp"
#include "linalg/products.hpp"
#include "solver/separability.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// Writes a trial's features, from `first` on, for every point of the frame.
using FeatureSource = std::function<void(Index first, MatrixView<double> out)>;

FeatureSource gaussian_mixtures(const Frame& frame, std::uint64_t seed, const Job& job) {
  return [&frame, seed, &job](Index first, MatrixView<double> out) {
    Matrix<double> mixtures(out.cols, frame.rank());
    for (Index j = 0; j < out.cols; ++j)
      Random(seed, "mixture", first + j).fill_normal(mixtures.row(j));
    multiply(job, frame.points, transposed(mixtures), out);
  };
}

FeatureSource sampled_neurons(const Frame& frame, const Population& population, std::uint64_t seed,
                              const Job& job) {
  std::vector<Index> order = all_indices(population.features());
  Random(seed, "neurons").shuffle(order);
  return [&frame, &population, order, &job](Index first, MatrixView<double> out) {
    population.select_features(std::span(order).subspan(first, out.cols)).read(frame.rows, 0, out);
    subtract_mean(out, frame.weights, job);
  };
}

// A margin can take more Gaussian mixtures than the points have dimensions.
Index most_mixtures(const CapacityResult& joint, double kappa) {
  if (kappa == 0 || !joint.separable) return joint.rank;
  require(joint.critical_dimension <= 1e5, "this margin needs about ", joint.critical_dimension,
          " dimensions, too many to simulate: use a smaller kappa");
  return joint.rank + std::llround(10 * joint.critical_dimension);
}

// Makes features only as they are asked for.
Trial make_trial(const Frame& frame, std::uint64_t seed, Index trial, Index most, double kappa,
                 FeatureSource source, const Job& job) {
  std::vector<double> signs(frame.points.rows());
  draw_signs(frame.class_of, frame.classes, seed, trial, signs);
  return [signs, most, margins = margins_of(frame, kappa), source = std::move(source),
          features = Matrix<double>(std::ssize(signs), 0), &job](Index dimensions) mutable {
    if (dimensions > features.cols()) {
      // With room to spare, a trial seldom grows twice.
      Matrix<double> wider(features.rows(), std::min(most, dimensions + dimensions / 10));
      for (Index i = 0; i < wider.rows(); ++i)
        std::ranges::copy(features.row(i), wider.row(i).begin());
      source(features.cols(),
             wider.view().col_range(features.cols(), wider.cols() - features.cols()));
      features = std::move(wider);
    }
    const auto kept = features.view().col_range(0, dimensions);
    return margins.empty() ? is_separable(kept, signs, job)
                           : clears_margins(kept, signs, margins, job);
  };
}

}  // namespace

SimulationResult simulated_capacity(const Population& population, const Classes& classes,
                                    const SimulationOptions& options, const Job& job) {
  validate(CapacityOptions{.precision = options.precision, .kappa = options.kappa});
  require(population.has_features() || !options.sample_neurons,
          "sampling neurons needs the features themselves, and the population holds only their "
          "inner products");
  const double reading = reading_share(population) / 4;  // Simulating takes longer.
  const Frame frame = make_frame(population, classes, job.part(reading));
  Frame spent = frame;
  const CapacityResult joint = capacity_of(
      spent, {.seed = options.seed, .precision = 0.1, .min_draws = 8, .kappa = options.kappa},
      job.part(0));

  const Index most = options.sample_neurons && frame.rank() > 0
                         ? population.features()
                         : most_mixtures(joint, options.kappa);
  // A mixture's variance is that of all neurons together.
  const double kappa =
      options.kappa / std::sqrt(ratio(options.sample_neurons ? population.features() : 1, 1));
  const std::uint64_t seed = derive_seed(options.seed, "simulation");
  const auto trial = [&](Index index) {
    const std::uint64_t own = derive_seed(seed, "trial", index);
    return make_trial(frame, seed, index, most, kappa,
                      options.sample_neurons ? sampled_neurons(frame, population, own, job)
                                             : gaussian_mixtures(frame, own, job),
                      job);
  };
  const double guess = joint.separable ? joint.critical_dimension : static_cast<double>(most);
  SimulationResult result =
      search_threshold(trial, classes.count(), guess, most, options, job.part(1 - reading));
  result.conflicting_rows = frame.conflicting_rows;
  return result;
}

SimulationResult simulated_capacity(const Population& population, Subsets subsets,
                                    const CapacityResult& joint, const SimulationOptions& options,
                                    const Job& job) {
  std::vector<Subset> dealt;
  std::mutex dealing;
  const auto subset_at = [&](Index index) {
    const std::scoped_lock lock(dealing);
    while (std::ssize(dealt) <= index) dealt.push_back(subsets.next());
    return dealt[index];
  };
  const std::uint64_t seed = derive_seed(options.seed, "simulation");
  const Index most = most_mixtures(joint, options.kappa);
  const auto trial = [&](Index index) -> Trial {
    const auto [rows, classes] = subset_at(index);
    const auto frame =
        std::make_shared<Frame>(make_frame(population.subset(rows), classes, job.part(0)));
    const std::uint64_t own = derive_seed(seed, "trial", index);
    return [frame, separable = make_trial(*frame, seed, index, most, options.kappa,
                                          gaussian_mixtures(*frame, own, job), job)](
               Index dimensions) { return frame->rank() > 0 && separable(dimensions); };
  };
  const double guess = joint.separable ? joint.critical_dimension : static_cast<double>(most);
  SimulationResult result = search_threshold(trial, subset_at(0).classes.count(), guess, most,
                                             options, job, Average::kMean);
  result.conflicting_rows = joint.conflicting_rows;
  return result;
}

}  // namespace popgeom

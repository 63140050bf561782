// Means over repeats, and how well two halves of the repeats agree.
#include <cmath>
#include <iterator>

#include "core/random.hpp"
#include "popgeom/predictivity.hpp"
#include "stats/correlation.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kHalvings = 20;

// `recorded` holds one unit's values for each stimulus.
double split_half_reliability(std::vector<std::vector<double>> recorded, Random random) {
  std::erase_if(recorded, [](const auto& values) { return values.size() < 2; });
  std::vector<double> correlations;
  for (Index halving = 0; halving < kHalvings; ++halving) {
    std::vector<double> first, second;
    for (std::vector<double>& values : recorded) {
      random.shuffle(values);
      first.push_back(mean(std::span(values).first(values.size() / 2)));
      second.push_back(mean(std::span(values).subspan(values.size() / 2)));
    }
    if (const auto found = pearson(first, second)) correlations.push_back(found->value);
  }
  const double half = mean(correlations);
  return 2 * half / (1 + half);
}

}  // namespace

Responses::Responses(MatrixView<const double> values, Index repeats, std::uint64_t seed,
                     const Job& job) {
  require(values.rows > 0 && values.cols > 0 && repeats > 0 && values.cols % repeats == 0,
          "the responses are empty, or do not hold ", repeats, " repeats of each unit");
  const Index units = values.cols / repeats;
  means_ = Matrix<double>(values.rows, units);
  reliability_.resize(units);
  job.parallel_for(units, [&](Index unit) {
    std::vector<std::vector<double>> recorded(values.rows);
    for (Index row = 0; row < values.rows; ++row) {
      std::ranges::copy_if(values.row(row).subspan(unit * repeats, repeats),
                           std::back_inserter(recorded[row]),
                           [](double value) { return !std::isnan(value); });
      means_(row, unit) = mean(recorded[row]);
      require(std::abs(means_(row, unit)) <= kMaxMagnitude, "the response of unit ", unit,
              " to stimulus ", row, " is missing or infinite: drop that unit or that stimulus");
    }
    reliability_[unit] = split_half_reliability(std::move(recorded), Random(seed, "halves", unit));
  });
  job.advance(1);
}

}  // namespace popgeom

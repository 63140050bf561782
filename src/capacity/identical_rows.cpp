// Features are compared by hash and then in full; inner products by the distance that they imply.
#include "capacity/identical_rows.hpp"

#include <string_view>
#include <unordered_map>

#include "core/random.hpp"

namespace popgeom {
namespace {

// Each of these gives, for every row, the first that is identical to it.

std::vector<Index> first_twins_by_products(const Population& population, const Job& job) {
  const Matrix<double>& gram = population.products().gram;
  std::vector<Index> stored(population.rows());
  std::vector<double> norms(population.rows());
  for (Index i = 0; i < population.rows(); ++i) {
    stored[i] = population.stored_row(i);
    norms[i] = gram(stored[i], stored[i]);
  }
  std::vector<Index> twins(population.rows());
  job.parallel_ranges(population.rows(), 128, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      const auto products = gram.row(stored[i]);
      Index j = 0;
      while (j < i && (norms[i] + norms[j]) * (1 - 1e-14) > 2 * products[stored[j]]) ++j;
      twins[i] = j;
    }
  });
  for (Index& twin : twins) twin = twins[twin];
  return twins;
}

std::vector<Index> first_twins_by_features(const Population& population, const Job& job) {
  const auto values = [&](Index row) {
    std::vector<double> result(population.features());
    population.read({&row, 1}, 0, {result.data(), 1, population.features(), 0});
    for (double& value : result) value += 0.0;  // Gives minus zero the bits of zero.
    return result;
  };
  std::vector<std::size_t> hashes(population.rows());
  job.parallel_ranges(population.rows(), 128, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      const std::vector<double> row = values(i);
      hashes[i] = std::hash<std::string_view>()(
          {reinterpret_cast<const char*>(row.data()), row.size() * sizeof(double)});
    }
  });
  std::vector<Index> twins = all_indices(population.rows());
  std::unordered_map<std::size_t, Index> first_with_hash;
  for (Index i = 0; i < population.rows(); ++i) {
    const Index earlier = first_with_hash.try_emplace(hashes[i], i).first->second;
    if (earlier != i && values(earlier) == values(i)) twins[i] = earlier;
  }
  return twins;
}

}  // namespace

std::vector<std::vector<Index>> identical_rows(const Population& population, const Job& job) {
  const std::vector<Index> twins = population.has_features()
                                       ? first_twins_by_features(population, job)
                                       : first_twins_by_products(population, job);
  std::vector<std::vector<Index>> groups(twins.size());
  for (Index i = 0; i < population.rows(); ++i) groups[twins[i]].push_back(i);
  std::erase_if(groups, [](const auto& group) { return group.empty(); });
  return groups;
}

}  // namespace popgeom

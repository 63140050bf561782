// Prints the seconds that one function takes from C++, on the arrays that shapes.py has saved:
// functions NAME FOLDER ROWS FEATURES THREADS.
#include <array>
#include <chrono>
#include <fstream>
#include <iostream>
#include <map>

#include "popgeom/analysis.hpp"
#include "popgeom/attribution.hpp"
#include "popgeom/capacity_by_margin.hpp"
#include "popgeom/capacity_by_size.hpp"
#include "popgeom/compare.hpp"
#include "popgeom/contrast.hpp"
#include "popgeom/decoding.hpp"
#include "popgeom/dichotomies.hpp"
#include "popgeom/few_shot.hpp"
#include "popgeom/global_dimension.hpp"
#include "popgeom/intervals.hpp"
#include "popgeom/joint_geometry.hpp"
#include "popgeom/permutation_test.hpp"
#include "popgeom/predictivity.hpp"
#include "popgeom/simulated_capacity.hpp"

namespace {

using namespace popgeom;

// The values of a .npy file are at its end.
template <class T>
std::vector<T> last_values(const std::string& path, Index count) {
  std::vector<T> values(count);
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);
  file.seekg(-count * Index{sizeof(T)}, std::ios::end);
  file.read(reinterpret_cast<char*>(values.data()), count * Index{sizeof(T)});
  return values;
}

std::map<std::string, std::function<void(const Job&)>> calls(const Population& x,
                                                             const Population& after,
                                                             const Classes& y) {
  std::vector<Sides> sides = each_against_rest(y.count());
  sides.resize(3);
  CompareOptions without_capacity;
  without_capacity.capacity = false;
  return {
      {"capacity", [&](auto& job) { capacity(x, y, {}, job); }},
      {"mean_field", [&](auto& job) { mean_field(x, y, {}, job); }},
      {"mean_field_rank_0", [&](auto& job) { mean_field(x, y, {.rank = 0}, job); }},
      {"simulated_capacity", [&](auto& job) { simulated_capacity(x, y, {}, job); }},
      {"joint_geometry", [&](auto& job) { joint_geometry(x, y, {.draws = 32}, job); }},
      {"dichotomy_capacity", [&, sides](auto& job) { dichotomy_capacity(x, y, sides, {}, job); }},
      {"few_shot", [&](auto& job) { few_shot(x, y, {}, job); }},
      {"neighbor_purity", [&](auto& job) { neighbor_purity(x, y, {}, job); }},
      {"nearest_neighbors", [&](auto& job) { nearest_neighbors(x, {}, job); }},
      {"compare",
       [&, without_capacity](auto& job) { compare(x, after, y, without_capacity, job); }},
      {"global_dimension", [&](auto& job) { global_dimension(x, {}, job); }},
      {"capacity_by_margin",
       [&](auto& job) { capacity_by_margin(x, y, {.kappas = {0, 0.25}}, job); }},
      {"attribution", [&](auto& job) { attribution(x, y, {}, job); }},
      {"decode", [&](auto& job) { decode(x, y, {.shuffles = 0}, job); }},
      {"predictivity",
       [&](auto& job) {
         const Matrix<double> units =
             after.select_features(std::array<Index, 10>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9})
                 .to_matrix(job);
         predictivity(x, Responses(units, 1, 0, job), {}, job);
       }},
      {"analyze", [&](auto& job) { analyze({{"x", x, y}}, {}, job); }},
      {"intervals", [&](auto& job) { intervals(x, y, {.subsamples = 5}, job); }},
      {"capacity_by_size", [&](auto& job) { capacity_by_size(x, y, {.sizes = {2}}, job); }},
      {"permutation_test", [&](auto& job) { permutation_test(x, y, {.permutations = 4}, job); }},
      {"contrast",
       [&](auto& job) { contrast({{{"a", x, y}}}, {{{"b", after, y, {}, 0, 1}}}, {}, job); }},
  };
}

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  const std::vector<std::string> words(arguments, arguments + count);
  const Index rows = std::stol(words.at(3));
  const Index features = std::stol(words.at(4));
  const auto first = last_values<float>(words[2] + "/before.npy", rows * features);
  const auto second = last_values<float>(words[2] + "/after.npy", rows * features);
  const Population before(ArrayView(first.data(), rows, features));
  const Population after(ArrayView(second.data(), rows, features));
  const Classes classes(last_values<Index>(words[2] + "/labels.npy", rows));
  const auto call = calls(before, after, classes).at(words[1]);

  double least = 1e9;
  double total = 0;
  for (int repeat = 0; repeat < 5 && total < 0.5; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    call(Job(std::stoi(words.at(5))));
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    least = std::min(least, took.count());
    total += took.count();
  }
  std::cout << least << '\n';
}

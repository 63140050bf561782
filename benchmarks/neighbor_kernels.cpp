// Times the search for 300 neighbours from C++, with each kernel that this processor can run:
// neighbor_kernels [ROWS FEATURES [KERNELS]].
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "compare/search.hpp"
#include "core/random.hpp"

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  using namespace popgeom;
  const auto argument = [&](int place, Index otherwise) {
    return place < count ? std::strtol(arguments[place], nullptr, 10) : otherwise;
  };
  Matrix<float> values(argument(1, 10'000), argument(2, 1000));
  Random random(0, "benchmark");
  std::generate_n(values.data(), values.size(), [&] { return random.uniform() - 0.5; });
  const Population population(ArrayView(values.data(), values.rows(), values.cols()));
  std::vector<TileKernel> kernels = tile_kernels();
  kernels.resize(std::min(std::ssize(kernels), argument(3, std::ssize(kernels))));
  for (const TileKernel& kernel : kernels) {
    const Job job;
    const auto start = std::chrono::steady_clock::now();
    const Index k = usable_neighbors(NeighborOptions().k, values.rows(), values.cols());
    find_neighbors(Points(population, Distance::kCosine, job), k, job, kernel);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    std::printf("%s: %.3f s\n", kernel.name, took.count());
  }
}

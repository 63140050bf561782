// Random numbers keyed by seed, purpose and draw, so that no result depends on the order of work or
// on the standard library, whose distributions differ between vendors.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "popgeom/matrix.hpp"

namespace popgeom {

// xoshiro256++ (Blackman and Vigna 2021).
class Random {
 public:
  Random(std::uint64_t seed, std::string_view purpose, Index draw = 0);

  std::uint64_t bits() {
    auto& [a, b, c, d] = state_;
    const std::uint64_t result = std::rotl(a + d, 23) + a;
    const std::uint64_t shifted = b << 17;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = std::rotl(d, 45);
    return result;
  }

  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }  // In [0, 1).
  Index below(Index limit) { return static_cast<Index>(uniform() * static_cast<double>(limit)); }
  void fill_normal(std::span<double> values);

  template <class T>
  void shuffle(std::vector<T>& values) {
    for (Index i = std::ssize(values) - 1; i > 0; --i) std::swap(values[i], values[below(i + 1)]);
  }

  // `count` different numbers below `limit`, ascending. A larger count extends a smaller one.
  std::vector<Index> sample(Index limit, Index count);

 private:
  double normal_outside_core(std::uint64_t word);

  std::array<std::uint64_t, 4> state_{};
};

// A seed of its own for one of several computations that share `seed`.
inline std::uint64_t derive_seed(std::uint64_t seed, std::string_view purpose, Index index = 0) {
  return Random(seed, purpose, index).bits();
}

// 0, 1, ..., count - 1.
std::vector<Index> all_indices(Index count);

}  // namespace popgeom

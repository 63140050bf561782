// Seeding, and normal variates by the ziggurat method (Marsaglia and Tsang 2000).
#include "core/random.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace popgeom {
namespace {

// The SplitMix64 step.
std::uint64_t mix(std::uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

constexpr int kLayers = 256;
constexpr double kTailStart = 3.6541528853610088;

double bell(double x) { return std::exp(-0.5 * x * x); }

// Half widths of layers of equal area under the bell curve, from the base up.
const auto kHalfWidth = [] {
  const double tail = std::sqrt(std::numbers::pi / 2) * std::erfc(kTailStart / std::numbers::sqrt2);
  const double area = kTailStart * bell(kTailStart) + tail;
  std::array<double, kLayers + 1> width{area / bell(kTailStart), kTailStart};
  for (int i = 2; i < kLayers; ++i) {
    width[i] = std::sqrt(-2 * std::log(area / width[i - 1] + bell(width[i - 1])));
  }
  return width;
}();

// The low bits choose the layer, and the high ones a signed position across it.
double position_in_layer(std::uint64_t word) {
  const auto across = static_cast<double>(static_cast<std::int64_t>(word) >> 11);
  return across * 0x1p-52 * kHalfWidth[word % kLayers];
}

bool in_core(double x, std::uint64_t word) { return std::abs(x) < kHalfWidth[word % kLayers + 1]; }

}  // namespace

Random::Random(std::uint64_t seed, std::string_view purpose, Index draw) {
  std::uint64_t key = mix(seed);
  for (const char letter : purpose) key = key * 0x100000001b3 + static_cast<unsigned char>(letter);
  key = mix(key) + static_cast<std::uint64_t>(draw);
  for (auto& word : state_) word = key = mix(key);
}

void Random::fill_normal(std::span<double> values) {
  for (double& value : values) {
    const std::uint64_t word = bits();
    value = position_in_layer(word);
    if (!in_core(value, word)) value = normal_outside_core(word);
  }
}

double Random::normal_outside_core(std::uint64_t word) {
  for (;; word = bits()) {
    const double x = position_in_layer(word);
    if (in_core(x, word)) return x;
    const auto layer = word % kLayers;
    while (layer == 0) {
      const double excess = -std::log1p(-uniform()) / kTailStart;
      if (-2 * std::log1p(-uniform()) > excess * excess) {
        return std::copysign(kTailStart + excess, x);
      }
    }
    if (std::lerp(bell(kHalfWidth[layer]), bell(kHalfWidth[layer + 1]), uniform()) < bell(x)) {
      return x;
    }
  }
}

std::vector<Index> Random::sample(Index limit, Index count) {
  std::vector<Index> chosen = all_indices(limit);
  shuffle(chosen);
  chosen.resize(std::min(limit, count));
  std::ranges::sort(chosen);
  return chosen;
}

std::vector<Index> all_indices(Index count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), Index{0});
  return indices;
}

}  // namespace popgeom

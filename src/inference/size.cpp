// Fewer classes estimate nearly the same capacity, while fewer rows measure smaller manifolds.
#include "inference/size.hpp"

#include <array>

#include "core/check.hpp"

namespace popgeom {
namespace {

// Sizes come from one list, so that different labs meet at the same ones.
constexpr std::array<Index, 13> kUsualSamples{50, 40, 30, 25, 20, 15, 10, 8, 6, 5, 4, 3, 2};
constexpr Index kEnoughSamples = 10;
constexpr Index kSeveralClasses = 8;

Index usual_samples(Index limit) {
  const auto found = std::ranges::find_if(kUsualSamples, [&](Index one) { return one <= limit; });
  return found == kUsualSamples.end() ? kUsualSamples.back() : *found;
}

Index rows_at(std::span<const Index> class_sizes, Index samples_per_class) {
  Index rows = 0;
  for (const Index size : class_sizes) rows += std::min(size, samples_per_class);
  return rows;
}

auto order_of(Size size) { return std::pair(size.samples_per_class, size.classes_per_draw); }

}  // namespace

Size size_for(std::span<const Index> class_sizes, Index features, const EstimatorOptions& options) {
  const Index classes = std::ssize(class_sizes);
  const Index most = std::ranges::max(class_sizes);
  require(options.samples_per_class.value_or(1) >= 1, "samples_per_class must be at least 1");
  require(options.classes_per_draw.value_or(2) >= 2, "classes_per_draw must be at least 2");
  const Index asked = std::min(classes, options.classes_per_draw.value_or(classes));
  if (options.samples_per_class) return {asked, std::min(most, *options.samples_per_class)};

  const Index budget = 3 * features / 2;
  if (rows_at(class_sizes, most) <= budget) return {asked, most};
  const Index room = budget / (options.classes_per_draw ? asked : 2);
  Index samples = std::min(most, kUsualSamples.front());
  if (room < samples) samples = std::min(most, usual_samples(room));
  if (options.classes_per_draw || rows_at(class_sizes, samples) <= budget) return {asked, samples};
  return {std::max<Index>(2, budget / samples / 2 * 2), samples};
}

std::vector<bool> too_narrow(std::span<const Index> class_sizes, std::span<const Index> widths) {
  std::vector<Size> sizes;
  for (const Index width : widths) sizes.push_back(size_for(class_sizes, width));
  return spoilers(sizes, std::ranges::max(class_sizes));
}

std::vector<Index> class_sizes(const Classes& classes) {
  std::vector<Index> sizes(classes.count());
  for (Index c = 0; c < classes.count(); ++c) sizes[c] = classes.size(c);
  return sizes;
}

Index rows_drawn(const Classes& classes, Size size) {
  return rows_at(class_sizes(classes), size.samples_per_class) * size.classes_per_draw /
         classes.count();
}

std::optional<Size> step_down(Size size) {
  const auto [classes, samples] = size;
  const Index usual = std::min(samples, kUsualSamples.front());
  if (classes > 2) return Size{classes > 4 ? std::max<Index>(4, classes / 4 * 2) : 2, usual};
  if (samples <= kUsualSamples.back()) return std::nullopt;
  return Size{2, usual_samples(samples - 1)};
}

std::vector<bool> spoilers(std::span<const Size> sizes, Index most) {
  std::vector<Size> sorted(sizes.begin(), sizes.end());
  std::ranges::sort(sorted, {}, order_of);
  const Size median = sorted[sorted.size() / 2];
  // Classes that have fewer rows anyway are spoilt by losing half of them.
  const Index enough = most < kEnoughSamples ? most / 2 + 1 : kEnoughSamples;
  std::vector<bool> result;
  for (const Size size : sizes) {
    result.push_back((size.samples_per_class < enough && median.samples_per_class >= enough) ||
                     (size.classes_per_draw == 2 && median.classes_per_draw >= kSeveralClasses));
  }
  return result;
}

Size common_size(std::span<const Size> sizes, const std::vector<bool>& apart) {
  Size least{kAllSamples, kAllSamples};
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    if (!apart[k]) least = std::ranges::min(least, sizes[k], {}, order_of);
  }
  return least;
}

}  // namespace popgeom

// The one place where stored numbers become float64, and where NaN is caught.
#include "popgeom/array_view.hpp"

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

#include "core/check.hpp"
#include "core/vectorise.hpp"

namespace popgeom {
namespace {

struct Float16 {
  std::uint16_t bits;
  // Moving the fields into a float32 and rescaling also gets subnormal numbers right.
  POPGEOM_INLINE explicit operator double() const {
    const std::uint32_t magnitude = (bits & 0x7fffU) << 13;
    const std::uint32_t not_finite = magnitude >= 0x0f800000U ? 0x7f800000U : 0U;
    const std::uint32_t sign = (bits & 0x8000U) << 16;
    return static_cast<double>(std::bit_cast<float>(sign | not_finite | magnitude)) * 0x1p112;
  }
};

struct BFloat16 {
  std::uint16_t bits;
  POPGEOM_INLINE explicit operator double() const {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits) << 16);
  }
};

// An array mapped from the middle of a file need not be aligned.
template <class T>
POPGEOM_INLINE double load(const void* values, Index index) {
  T value;
  std::memcpy(&value, static_cast<const char*>(values) + index * Index{sizeof(T)}, sizeof(T));
  return static_cast<double>(value);
}

POPGEOM_INLINE Index unusable(double value) { return std::abs(value) <= kMaxMagnitude ? 0 : 1; }

template <class T>
POPGEOM_INLINE Index widen(const ArrayView& array, Index offset, std::span<double> out) {
  const void* source = array.data;
  const Index size = std::ssize(out);
  const Index step = array.col_stride;
  Index count = 0;
  if (step == 1) {
    for (Index j = 0; j < size; ++j) count += unusable(out[j] = load<T>(source, offset + j));
  } else {
    for (Index j = 0; j < size; ++j) count += unusable(out[j] = load<T>(source, offset + j * step));
  }
  return count;
}

// Returns the number of unusable values.
POPGEOM_VECTORISED Index widen_any(const ArrayView& array, Index offset, std::span<double> out) {
  switch (array.type) {
      // clang-format off
    case ElementType::kFloat64: return widen<double>(array, offset, out);
    case ElementType::kFloat32: return widen<float>(array, offset, out);
    case ElementType::kFloat16: return widen<Float16>(array, offset, out);
    case ElementType::kBFloat16: return widen<BFloat16>(array, offset, out);
    case ElementType::kInt8: return widen<std::int8_t>(array, offset, out);
    case ElementType::kInt16: return widen<std::int16_t>(array, offset, out);
    case ElementType::kInt32: return widen<std::int32_t>(array, offset, out);
    case ElementType::kInt64: return widen<std::int64_t>(array, offset, out);
    case ElementType::kUInt8: return widen<std::uint8_t>(array, offset, out);
    case ElementType::kUInt16: return widen<std::uint16_t>(array, offset, out);
    case ElementType::kUInt32: return widen<std::uint32_t>(array, offset, out);
    case ElementType::kUInt64: return widen<std::uint64_t>(array, offset, out);
      // clang-format on
  }
  return 0;
}

POPGEOM_VECTORISED Index count_unusable(std::span<const double> values) {
  Index count = 0;
  for (const double value : values) count += unusable(value);
  return count;
}

[[noreturn]] void report_unusable(const ArrayView& array) {
  std::vector<double> values(array.cols);
  std::string first;
  Index count = 0;
  bool too_large = false;
  for (Index i = 0; i < array.rows; ++i) {
    array.read_unchecked(i, 0, values);
    count += count_unusable(values);
    if (count == 0 || !first.empty()) continue;
    const auto bad =
        std::ranges::find_if_not(values, [](double x) { return std::abs(x) <= kMaxMagnitude; });
    first = sentence("row ", i, ", column ", bad - values.begin(), " (counting from 0)");
    too_large = std::isfinite(*bad);
  }
  require(!too_large, "the value at ", first, " is beyond the limit of ", kMaxMagnitude,
          " in size: rescale the data");
  throw std::invalid_argument(sentence("the data hold ", count, " NaN or infinite value",
                                       count == 1 ? "" : "s", ", the first at ", first));
}

}  // namespace

double ArrayView::epsilon() const {
  switch (type) {
      // clang-format off
    case ElementType::kFloat64: return 0x1p-52;
    case ElementType::kFloat32: return 0x1p-23;
    case ElementType::kFloat16: return 0x1p-10;
    case ElementType::kBFloat16: return 0x1p-7;
    default: return 0;
      // clang-format on
  }
}

void ArrayView::read_unchecked(Index row, Index first_col, std::span<double> out) const {
  widen_any(*this, row * row_stride + first_col * col_stride, out);
}

void ArrayView::read(std::span<const Index> which, Index first_col, MatrixView<double> out) const {
  // In a transposed array neighbouring rows share cache lines, if few columns are open at once.
  const Index width = col_stride == 1 ? 4096 : 128;
  for (Index j = 0; j < out.cols; j += width) {
    for (Index i = 0; i < out.rows; ++i) {
      const auto piece = out.row(i).subspan(j, std::min(width, out.cols - j));
      if (widen_any(*this, which[i] * row_stride + (first_col + j) * col_stride, piece) > 0)
        report_unusable(*this);
    }
  }
}

void ArrayView::read(std::span<const Index> which, std::span<const Index> columns,
                     MatrixView<double> out) const {
  if (columns.empty()) return;
  // Widening the whole stretch and picking from it beats one conversion for each entry.
  const auto [low, high] = std::ranges::minmax(columns);
  std::vector<double> stretch(high - low + 1);
  for (Index i = 0; i < out.rows; ++i) {
    read_unchecked(which[i], low, stretch);
    for (Index j = 0; j < out.cols; ++j) out(i, j) = stretch[columns[j] - low];
    if (count_unusable(out.row(i)) > 0) report_unusable(*this);
  }
}

}  // namespace popgeom

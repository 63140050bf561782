// Compilers do not find the instructions that multiply and add pairs of int16, hence intrinsics.
#include "linalg/tile_kernel.hpp"

#include <bit>
#include <cstring>

#include "core/vectorise.hpp"

#ifdef POPGEOM_X86_KERNELS
#include <immintrin.h>
#endif

namespace popgeom {
namespace {

void multiply_portable(PackedRows left, PackedRows right, Index pairs, bool add, float* out) {
  for (Index col = 0; col < kPatchCols; col += kPanelRows) {
    const std::int16_t* panel = right.values + 2 * col * pairs;
    for (Index i = 0; i < kPatchRows; ++i) {
      std::int32_t sums[kPanelRows] = {};
      for (Index p = 0; p < pairs; ++p) {
        const std::int16_t* a = left.values + p * kPanelStep + 2 * i;
        const std::int16_t* b = panel + p * kPanelStep;
#pragma omp simd
        for (Index j = 0; j < kPanelRows; ++j) sums[j] += a[0] * b[2 * j] + a[1] * b[2 * j + 1];
      }
      float* row = out + i * kTileSide + col;
      for (Index j = 0; j < kPanelRows; ++j) {
        const float step = left.steps[i] * right.steps[col + j];
        row[j] = static_cast<float>(sums[j]) * step + (add ? row[j] : 0);
      }
    }
  }
}

std::int32_t* select_portable(const float* products, Reach own, Reach others, int count,
                              int first_place, std::int32_t* places) {
  for (int j = 0; j < count; ++j) {
    const float squared = screened_distance(*own.norms, others.norms[j], products[j]);
    *places = first_place + j;
    places += squared <= std::max(*own.limits, others.limits[j]) ? 1 : 0;
  }
  return places;
}

#ifdef POPGEOM_X86_KERNELS

#define POPGEOM_AVX2 __attribute__((target("avx2,fma")))
#define POPGEOM_AVX512 __attribute__((target("avx512f,avx512vnni,popcnt")))

std::int32_t pair_at(const std::int16_t* values) {
  std::int32_t pair = 0;
  std::memcpy(&pair, values, sizeof(pair));
  return pair;
}

POPGEOM_AVX2 void multiply_avx2(PackedRows left, PackedRows right, Index pairs, bool add,
                                float* out) {
  constexpr Index kRows = 4;
  for (Index col = 0; col < kPatchCols; col += kPanelRows) {
    for (Index row = 0; row < kPatchRows; row += kRows) {
      const std::int16_t* a = left.values + 2 * row;
      const auto* b = reinterpret_cast<const __m256i*>(right.values + 2 * col * pairs);
      __m256i sums[2 * kRows] = {};
      for (Index p = 0; p < pairs; ++p, a += kPanelStep, b += 2) {
#pragma GCC unroll 8
        for (Index s = 0; s < 2 * kRows; ++s) {
          const __m256i own = _mm256_set1_epi32(pair_at(a + s / 2 * 2));
          sums[s] = _mm256_add_epi32(sums[s], _mm256_madd_epi16(own, b[s % 2]));
          asm("" : "+x"(sums[s]));  // Or GCC copies the sums about between registers.
        }
      }
#pragma GCC unroll 8
      for (Index s = 0; s < 2 * kRows; ++s) {
        const Index i = row + s / 2;
        const Index j = col + s % 2 * 8;
        float* place = out + i * kTileSide + j;
        const __m256 steps = _mm256_loadu_ps(right.steps + j) * left.steps[i];
        const __m256 earlier = add ? _mm256_loadu_ps(place) : _mm256_setzero_ps();
        _mm256_storeu_ps(place, _mm256_fmadd_ps(_mm256_cvtepi32_ps(sums[s]), steps, earlier));
      }
    }
  }
}

POPGEOM_AVX2 std::int32_t* select_avx2(const float* products, Reach own, Reach others, int count,
                                       int first_place, std::int32_t* places) {
  const __m256 own_norm = _mm256_set1_ps(*own.norms);
  const __m256 own_limit = _mm256_set1_ps(*own.limits);
  for (int first = 0; first < count; first += 64) {
    const int width = std::min(64, count - first);
    std::uint64_t within = 0;
    for (int j = first; j < first + width; j += 8) {
      const __m256 squared =
          (own_norm + _mm256_loadu_ps(others.norms + j)) - 2 * _mm256_loadu_ps(products + j);
      const __m256 limit = _mm256_max_ps(own_limit, _mm256_loadu_ps(others.limits + j));
      const int mask = _mm256_movemask_ps(_mm256_cmp_ps(squared, limit, _CMP_LE_OQ));
      within |= static_cast<std::uint64_t>(mask) << (j - first);
    }
    for (within &= UINT64_MAX >> (64 - width); within != 0; within &= within - 1) {
      *places++ = first_place + first + std::countr_zero(within);
    }
  }
  return places;
}

POPGEOM_AVX512 void multiply_avx512(PackedRows left, PackedRows right, Index pairs, bool add,
                                    float* out) {
  constexpr Index kSums = 3 * kPatchRows;
  constexpr __mmask16 kAll = 0xffff;
  const std::int16_t* a = left.values;
  const auto* b = reinterpret_cast<const __m512i*>(right.values);
  __m512i sums[kSums];
#pragma GCC unroll 24
  for (Index s = 0; s < kSums; ++s) sums[s] = _mm512_setzero_si512();
  for (Index p = 0; p < pairs; ++p, a += kPanelStep, ++b) {
    const __m512i panels[] = {b[0], b[pairs], b[2 * pairs]};
    __builtin_prefetch(a + 8 * kPanelStep);
#pragma GCC unroll 24
    for (Index s = 0; s < kSums; ++s) {
      // GCC 12 spills the sums if this is the intrinsic.
      asm("vpdpwssd %2, %1, %0"
          : "+v"(sums[s])
          : "v"(panels[s % 3]), "v"(_mm512_set1_epi32(pair_at(a + s / 3 * 2))));
    }
  }
#pragma GCC unroll 24
  for (Index s = 0; s < kSums; ++s) {
    const Index j = s % 3 * kPanelRows;
    float* place = out + s / 3 * kTileSide + j;
    const __m512 steps = _mm512_loadu_ps(right.steps + j) * left.steps[s / 3];
    const __m512 earlier = _mm512_maskz_loadu_ps(add ? kAll : 0, place);
    _mm512_storeu_ps(place,
                     _mm512_fmadd_ps(_mm512_maskz_cvtepi32_ps(kAll, sums[s]), steps, earlier));
  }
}

POPGEOM_AVX512 std::int32_t* select_avx512(const float* products, Reach own, Reach others,
                                           int count, int first_place, std::int32_t* places) {
  const __m512 own_norm = _mm512_set1_ps(*own.norms);
  const __m512 own_limit = _mm512_set1_ps(*own.limits);
  const __m512i end = _mm512_set1_epi32(first_place + count);
  __m512i place =
      _mm512_add_epi32(_mm512_set1_epi32(first_place),
                       _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0));
  for (int j = 0; j < count; j += 16) {
    const __mmask16 real = _mm512_cmplt_epi32_mask(place, end);
    const __m512 squared =
        (own_norm + _mm512_loadu_ps(others.norms + j)) - 2 * _mm512_loadu_ps(products + j);
    const __m512 limit = _mm512_maskz_max_ps(real, own_limit, _mm512_loadu_ps(others.limits + j));
    const __mmask16 within = _mm512_mask_cmp_ps_mask(real, squared, limit, _CMP_LE_OQ);
    // Compressing straight to memory is very slow on Zen 4.
    _mm512_storeu_si512(places, _mm512_mask_compress_epi32(place, within, place));
    places += __builtin_popcount(within);
    place = _mm512_add_epi32(place, _mm512_set1_epi32(16));
  }
  return places;
}

#endif

}  // namespace

std::vector<TileKernel> tile_kernels() {
  std::vector<TileKernel> kernels;
#ifdef POPGEOM_X86_KERNELS
  if (__builtin_cpu_supports("avx512vnni")) {
    kernels.push_back({"AVX-512 VNNI", true, multiply_avx512, select_avx512});
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    kernels.push_back({"AVX2", true, multiply_avx2, select_avx2});
  }
#endif
  kernels.push_back({"portable", false, multiply_portable, select_portable});
  return kernels;
}

}  // namespace popgeom

// Aligned allocation, and the memory that this process may use.
#include "core/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <new>

#include "core/check.hpp"
#include "popgeom/matrix.hpp"

namespace popgeom {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;
// Not worth three system calls.
constexpr double kAlwaysAllowed = 64e6;

double memory_limit() {
  double limit =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit cap{};
    if (getrlimit(resource, &cap) == 0) limit = std::min(limit, static_cast<double>(cap.rlim_cur));
  }
  double container = 0;
  if (std::ifstream("/sys/fs/cgroup/memory.max") >> container) limit = std::min(limit, container);
  return limit;
}

}  // namespace

void require_memory(double bytes, std::string_view purpose, std::string_view remedy) {
  if (bytes <= kAlwaysAllowed) return;
  const double limit = memory_limit();
  require(bytes <= limit, purpose, " would need about ", bytes / 1e9, " GB of memory, and ",
          limit / 1e9, " GB is available: ", remedy);
}

void* detail::allocate_aligned(std::size_t bytes) {
  // Faulting a large matrix in by small pages takes as long as filling it several times.
  const std::size_t alignment = bytes >= 2 * kHugePage ? kHugePage : kCacheLine;
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, std::max(bytes, kCacheLine)) != 0) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (alignment == kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

void detail::FreeAligned::operator()(void* memory) const { std::free(memory); }

}  // namespace popgeom

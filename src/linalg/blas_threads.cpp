// BLAS has no standard call for its thread limit, so ask the library that holds dgemm for its own.
#include "linalg/blas_threads.hpp"

#include <dlfcn.h>

#include <array>
#include <mutex>

#include "linalg/blas_provider.hpp"

namespace popgeom {
namespace {

struct ThreadControl {
  int (*get)() = nullptr;
  void (*set)(int) = nullptr;
};

ThreadControl find_thread_control() {
  constexpr std::array<std::array<const char*, 2>, 4> kNames{{
      {"scipy_openblas_get_num_threads", "scipy_openblas_set_num_threads"},
      {"flexiblas_get_num_threads", "flexiblas_set_num_threads"},
      {"openblas_get_num_threads", "openblas_set_num_threads"},
      {"MKL_Get_Max_Threads", "MKL_Set_Num_Threads"},
  }};
  Dl_info location{};
  if (dladdr(blas_routine("dgemm"), &location) == 0) return {};
  void* library = dlopen(location.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  for (const auto& [get, set] : kNames) {
    const ThreadControl control{reinterpret_cast<int (*)()>(dlsym(library, get)),
                                reinterpret_cast<void (*)(int)>(dlsym(library, set))};
    if (control.get != nullptr && control.set != nullptr) return control;
  }
  return {};
}

std::mutex mutex;
int holders = 0;
int threads_before = 1;

void count_holder(int change) {
  static const ThreadControl control = find_thread_control();
  if (control.set == nullptr) return;
  const std::scoped_lock lock(mutex);
  if (holders == 0) {
    threads_before = control.get();
    control.set(1);
  }
  holders += change;
  if (holders == 0) control.set(threads_before);
}

}  // namespace

SerialBlas::SerialBlas() { count_holder(1); }
SerialBlas::~SerialBlas() { count_holder(-1); }

}  // namespace popgeom

// First what all systems share, then the calls of Windows and of POSIX. Only Linux has /proc and
// control groups. Elsewhere those files are absent, which reads as no limit.
#include "core/system.hpp"

#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <malloc.h>
#include <windows.h>
#else
#include <dlfcn.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <new>
#include <sstream>
#include <thread>
#include <vector>

#include "popgeom/matrix.hpp"

namespace popgeom {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kCacheLine = 64;

class OutOfAddressRoom : public std::bad_alloc {
 public:
  explicit OutOfAddressRoom(const std::string& message) : message_(message) {}
  const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // Unlike a string, it is copied without throwing.
};

int machine_cpus() { return static_cast<int>(std::max(1U, std::thread::hardware_concurrency())); }

// The number at a place in a file, counting from 0. It is 0 where there is none.
double number_in(const fs::path& file, int place = 0) {
  std::ifstream text(file);
  double number = 0;
  for (int i = 0; i <= place; ++i) {
    if (!(text >> number)) return 0;
  }
  return number;
}

// Control groups write no limit as "max" or as -1.
void tighten(double& limit, double amount, double unit = 1) {
  if (amount > 0 && unit > 0) limit = std::min(limit, amount / unit);
}

void tighten(GroupLimits& limits, const fs::path& group) {
  tighten(limits.bytes, number_in(group / "memory.max"));
  tighten(limits.bytes, number_in(group / "memory.limit_in_bytes"));
  tighten(limits.cpus, number_in(group / "cpu.max"), number_in(group / "cpu.max", 1));
  tighten(limits.cpus, number_in(group / "cpu.cfs_quota_us"),
          number_in(group / "cpu.cfs_period_us"));
}

// A path in mountinfo spells a space or a backslash as a backslash and three octal digits.
fs::path unescaped(std::string text) {
  for (auto at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 1)) {
    text.replace(at, 4, 1, static_cast<char>(std::stoi(text.substr(at + 1, 3), nullptr, 8)));
  }
  return text;
}

// This process's group in the hierarchy of a mount, or an empty path. The lines of
// /proc/self/cgroup are ID:CONTROLLERS:PATH. Version 2 lists no controllers, and version 1 those of
// its mount options.
fs::path own_group(const fs::path& root, bool version_two, const std::string& options) {
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const auto place = sentence(",", options, ",").find(sentence(",", controllers, ","));
    if (version_two ? controllers.empty() : place != std::string::npos) return path;
  }
  return {};
}

}  // namespace

GroupLimits control_group_limits(const fs::path& root) {
  GroupLimits limits;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    // ID PARENT DEVICE TOP FOLDER ... - TYPE SOURCE OPTIONS. A container's mount shows only the
    // groups from TOP down.
    const bool version_two = line.find(" - cgroup2 ") != std::string::npos;
    if (!version_two && line.find(" - cgroup ") == std::string::npos) continue;
    std::istringstream words(line);
    const std::vector<std::string> fields(std::istream_iterator<std::string>(words), {});
    const fs::path below =
        own_group(root, version_two, fields.back()).lexically_relative(unescaped(fields.at(3)));
    if (below.empty() || *below.begin() == "..") continue;
    fs::path group = root / unescaped(fields.at(4)).relative_path();
    tighten(limits, group);
    for (const fs::path& name : below) tighten(limits, group /= name);
  }
  return limits;
}

int available_cpus() {
  // Every job asks, and reading the groups takes longer than a small job.
  static const double quota = std::ceil(control_group_limits().cpus);
  int cpus = machine_cpus();
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) cpus = CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::min<double>(cpus, quota));
}

void require_address_room(double bytes, const char* purpose) {
  if (const double room = address_room(); room < bytes) {
    throw OutOfAddressRoom(sentence(purpose, " needs ", std::lround(bytes / 1e6),
                                    " MB of memory, and ulimit leaves ", std::lround(room / 1e6),
                                    " MB: raise ulimit -v or -d"));
  }
}

bool is_short_of_address_room() {
  return address_room() < kAddressRoomPerThread * std::max(2, machine_cpus());
}

#ifdef _WIN32

double memory_limit() {
  MEMORYSTATUSEX status{.dwLength = sizeof(MEMORYSTATUSEX)};
  return GlobalMemoryStatusEx(&status) ? static_cast<double>(status.ullTotalPhys) : kInfinity;
}

double address_room() { return kInfinity; }

void* function_beside(void* neighbor, const char* name) {
  HMODULE library = nullptr;
  if (!GetModuleHandleExA(
          GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
          static_cast<const char*>(neighbor), &library)) {
    return nullptr;
  }
  FARPROC found = GetProcAddress(library, name);
  // Unlike dlsym, that does not look in the libraries that this one links. Its headers list them.
  const auto* image = reinterpret_cast<const char*>(library);
  const auto* headers = reinterpret_cast<const IMAGE_NT_HEADERS*>(
      image + reinterpret_cast<const IMAGE_DOS_HEADER*>(image)->e_lfanew);
  const auto place = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT];
  const auto* entry =
      reinterpret_cast<const IMAGE_IMPORT_DESCRIPTOR*>(image + place.VirtualAddress);
  for (; found == nullptr && place.Size != 0 && entry->Name != 0; ++entry) {
    if (HMODULE linked = GetModuleHandleA(image + entry->Name))
      found = GetProcAddress(linked, name);
  }
  return reinterpret_cast<void*>(found);
}

void* detail::allocate_aligned(std::size_t bytes) {
  void* memory = _aligned_malloc(std::max(bytes, kCacheLine), kCacheLine);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void detail::FreeAligned::operator()(void* memory) const { _aligned_free(memory); }

// Windows refuses to shorten a file that is mapped.
void read_lost_pages_as_zeros(EndOfLostPages /*end_of*/) {}
void restore_bus_errors() {}

#else

namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;
const auto kPageBytes = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));

EndOfLostPages end_of_lost_pages = nullptr;
struct sigaction earlier_action;

// The read that failed runs again when this returns.
void on_bus_error(int signal, siginfo_t* info, void* /*context*/) {
  const auto address = reinterpret_cast<std::uintptr_t>(info->si_addr);
  const std::uintptr_t end = end_of_lost_pages(address);
  const std::uintptr_t into_page = address % kPageBytes;
  // Pages that are only read take no memory, however many there are.
  if (end != 0 && mmap(static_cast<char*>(info->si_addr) - into_page, end - address + into_page,
                       PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANON, -1, 0) != MAP_FAILED) {
    return;
  }
  restore_bus_errors();
  raise(signal);
}

}  // namespace

double memory_limit() {
  const double installed = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * kPageBytes;
  return std::min({installed, control_group_limits().bytes, address_room()});
}

double address_room() {
  double room = kInfinity;
  // Each limit, with the place in statm of the pages that count against it.
  for (const auto& [resource, place] : {std::pair(RLIMIT_AS, 0), std::pair(RLIMIT_DATA, 5)}) {
    rlimit cap{};
    if (getrlimit(resource, &cap) != 0 || cap.rlim_cur == RLIM_INFINITY) continue;
    const double used = number_in("/proc/self/statm", place) * kPageBytes;
    room = std::clamp(static_cast<double>(cap.rlim_cur) - used, 0.0, room);
  }
  return room;
}

void* function_beside(void* neighbor, const char* name) {
  Dl_info location{};
  if (dladdr(neighbor, &location) == 0) return nullptr;
  return dlsym(dlopen(location.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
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

void read_lost_pages_as_zeros(EndOfLostPages end_of) {
  end_of_lost_pages = end_of;
  struct sigaction action{};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, &earlier_action);
}

void restore_bus_errors() { sigaction(SIGBUS, &earlier_action, nullptr); }

#endif

}  // namespace popgeom

// All that popgeom asks of the operating system. A port changes system.cpp alone.
#pragma once

#include <cstdint>
#include <filesystem>

#include "core/check.hpp"

namespace popgeom {

// The CPUs that this process may run on, or fewer where a control group rations their time.
int available_cpus();

// The most bytes that the machine, the control groups and ulimit allow this process to take.
double memory_limit();

// The bytes that this process may still map under ulimit -v and -d, or infinity. These limits count
// memory that is only reserved, such as a thread's stack.
double address_room();

// Throws std::bad_alloc, with a message on `purpose`, if address_room() is less than `bytes`.
void require_address_room(double bytes, const char* purpose);

// A thread reserves about 100 MB for its stack, its heap and BLAS. The rest is left for the data.
inline constexpr double kAddressRoomPerThread = 256e6;

// Whether ulimit leaves too little room for a thread on each of the machine's CPUs.
bool is_short_of_address_room();

struct GroupLimits {
  double bytes = kInfinity;
  double cpus = kInfinity;
};

// The tightest limits of this process's control groups and their ancestors, in cgroup v1 or v2.
// SLURM, Docker and systemd set them. `root` is the folder that holds proc/ and sys/.
GroupLimits control_group_limits(const std::filesystem::path& root = "/");

// The function `name` of the shared library that holds `neighbor`, or of one that it links, or
// null.
void* function_beside(void* neighbor, const char* name);

// Given the address of a bus error, the end of the mapped file that it lies in, or 0 if the error
// is someone else's. It is called from a signal handler.
using EndOfLostPages = std::uintptr_t (*)(std::uintptr_t address);

// Between these calls, which do not nest, pages that a mapped file has lost read as zeros.
void read_lost_pages_as_zeros(EndOfLostPages end_of);
void restore_bus_errors();

}  // namespace popgeom

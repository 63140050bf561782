// The SIGBUS handler, and the list of ranges that it reads without a lock.
#include "data/mapped_range.hpp"

#include <atomic>
#include <mutex>

#ifndef _WIN32
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#endif

namespace popgeom {

// Slots are reused and never freed, as the handler may be walking the list on another thread.
struct MappedRange::Slot {
  std::atomic<std::uintptr_t> first = 0;
  std::atomic<std::uintptr_t> end = 0;  // Zero while the slot is free.
  std::atomic<bool> cut_short = false;
  Slot* next = nullptr;
};

namespace {

std::atomic<MappedRange::Slot*> slots = nullptr;
std::mutex slots_mutex;

}  // namespace

MappedRange::MappedRange(std::uintptr_t address, std::size_t bytes) {
  const std::scoped_lock lock(slots_mutex);
  slot_ = slots;
  while (slot_ != nullptr && slot_->end != 0) slot_ = slot_->next;
  if (slot_ == nullptr) slots = slot_ = new Slot{.next = slots};
  slot_->cut_short = false;
  slot_->first = address;
  slot_->end = address + bytes;
}

MappedRange::~MappedRange() { slot_->end = 0; }

bool MappedRange::was_cut_short() const { return slot_->cut_short; }

#ifdef _WIN32

// Windows refuses to shorten a file that is mapped.
void begin_catching_bus_errors() {}
void end_catching_bus_errors() {}

#else

namespace {

const auto kPageBytes = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
int catchers = 0;
struct sigaction earlier_action;

// The read that failed runs again when this returns.
void on_bus_error(int signal, siginfo_t* info, void* /*context*/) {
  const auto address = reinterpret_cast<std::uintptr_t>(info->si_addr);
  for (MappedRange::Slot* slot = slots; slot != nullptr; slot = slot->next) {
    const std::uintptr_t end = slot->end;
    if (address < slot->first || address >= end) continue;
    slot->cut_short = true;
    const std::uintptr_t into_page = address % kPageBytes;
    // Pages that are only read take no memory, however many there are.
    if (mmap(static_cast<char*>(info->si_addr) - into_page, end - address + into_page, PROT_READ,
             MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) {
      return;
    }
  }
  sigaction(signal, &earlier_action, nullptr);
  raise(signal);
}

}  // namespace

void begin_catching_bus_errors() {
  const std::scoped_lock lock(slots_mutex);
  if (catchers++ > 0) return;
  struct sigaction action{};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, &earlier_action);
}

void end_catching_bus_errors() {
  const std::scoped_lock lock(slots_mutex);
  if (--catchers == 0) sigaction(SIGBUS, &earlier_action, nullptr);
}

#endif

}  // namespace popgeom

// The list of ranges, which the handler of bus errors reads without a lock.
#include "data/mapped_range.hpp"

#include <atomic>
#include <mutex>

#include "core/system.hpp"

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
int catchers = 0;

std::uintptr_t mark_cut_short(std::uintptr_t address) {
  for (MappedRange::Slot* slot = slots; slot != nullptr; slot = slot->next) {
    const std::uintptr_t end = slot->end;
    if (address < slot->first || address >= end) continue;
    slot->cut_short = true;
    return end;
  }
  return 0;
}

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

void begin_catching_bus_errors() {
  const std::scoped_lock lock(slots_mutex);
  if (catchers++ == 0) read_lost_pages_as_zeros(mark_cut_short);
}

void end_catching_bus_errors() {
  const std::scoped_lock lock(slots_mutex);
  if (--catchers == 0) restore_bus_errors();
}

}  // namespace popgeom

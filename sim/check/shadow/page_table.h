// A sparse map from the pages of a buffer to their shadow state.

#ifndef MGPU_SIM_CHECK_SHADOW_PAGE_TABLE_H_
#define MGPU_SIM_CHECK_SHADOW_PAGE_TABLE_H_

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "sim/check/shadow/arena.h"
#include "sim/check/shadow/line.h"

namespace mgpu::sim {

inline constexpr uint64_t kPageLines = 64;
inline constexpr uint64_t kPageBytes = kPageLines * kLineBytes;

// Returns what `slot` points to, after setting it to `make()` if it was null.
// Thread-safe; of two threads that make one at once, one does so in vain.
template <typename T, typename Make>
T* GetOrMake(std::atomic<T*>& slot, Make make) {
  T* present = slot.load(std::memory_order_acquire);
  if (present != nullptr) [[likely]] {
    return present;
  }
  T* made = make();
  return slot.compare_exchange_strong(present, made) ? made : present;
}

// Asks for a cache line that is about to be written, perhaps under a lock.
inline void PrefetchToWrite(const void* address) {
#ifdef __x86_64__
  // The builtin would take it for a read, since early processors ignore this.
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

// A pointer for each page, null at first. Thread-safe. It takes nothing before
// its first use, and lives no longer than the arenas that it is given.
template <typename Page>
class PageTable {
 public:
  using Slot = std::atomic<Page*>;

  explicit PageTable(uint64_t bytes) : pages_(bytes / kPageBytes + 1) {}

  Slot& At(uint64_t page, Arena& arena) {
    Group* groups = GetOrMake(groups_, [&] {
      return arena.NewApart<Group>(pages_ / kGroupPages + 1);
    });
    Slot* slots = GetOrMake(groups[page / kGroupPages], [&] {
      return arena.NewApart<Slot>(std::min(pages_, kGroupPages));
    });
    return slots[page % kGroupPages];
  }

  // Calls `visit(page, slot)`, in order, for the pages of `range` that are not
  // null.
  template <typename Visit>
  void ForEach(ByteRange range, Visit visit) {
    Group* groups = groups_.load(std::memory_order_acquire);
    if (groups == nullptr || range.empty()) return;
    const uint64_t end = std::min(pages_, (range.end - 1) / kPageBytes + 1);
    for (uint64_t page = range.begin / kPageBytes; page < end;) {
      const uint64_t group = page / kGroupPages;
      const uint64_t group_end = std::min(end, (group + 1) * kGroupPages);
      Slot* slots = groups[group].load(std::memory_order_acquire);
      for (; slots != nullptr && page < group_end; ++page) {
        Slot& slot = slots[page % kGroupPages];
        if (slot.load(std::memory_order_acquire) != nullptr) visit(page, slot);
      }
      page = group_end;
    }
  }

 private:
  using Group = std::atomic<Slot*>;
  static constexpr uint64_t kGroupPages = 512;

  const uint64_t pages_;
  std::atomic<Group*> groups_ = nullptr;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_CHECK_SHADOW_PAGE_TABLE_H_

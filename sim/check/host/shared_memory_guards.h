// Keeps host-shared memory protected while unawaited work may use it.

#ifndef MGPU_SIM_CHECK_HOST_SHARED_MEMORY_GUARDS_H_
#define MGPU_SIM_CHECK_HOST_SHARED_MEMORY_GUARDS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "sim/check/host/page_guard.h"
#include "sim/check/order/access.h"
#include "sim/check/order/order_checker.h"
#include "sim/memory/buffer.h"
#include "sim/stream/observer.h"

namespace mgpu::sim::host {

// Work that has run guards the pages that it touched. Unfinished work guards
// whole buffers: not all, since a system call fails on protected memory, but
// those whose addresses it may have. Not thread-safe.
class SharedMemoryGuards {
 public:
  // Each access that faults and is no race takes many microseconds. So after
  // this many between two calls a buffer is left open until the next, and each
  // time that happens its allowance is halved.
  static constexpr uint64_t kFirstAllowance = 1 << 15;
  static constexpr uint64_t kLeastAllowance = 1 << 10;

  struct Guarded {
    Buffer* buffer;
    PageGuard pages;
    uint64_t faults = 0;
    uint64_t allowance = kFirstAllowance;
  };

  explicit SharedMemoryGuards(order::OrderChecker& order) : order_(order) {}

  void Add(Buffer& buffer);
  // Leaves the buffer closed for good.
  void Remove(const Buffer& buffer);

  // Sets `operation.guarded_buffers`.
  void Hold(order::TrackedOperation& operation, const OperationInfo& info);
  void Release(const order::TrackedOperation& operation);
  void NoteTouches(const BufferFootprint& footprint);
  // The host has waited for some work, so fewer pages may need guarding.
  void NoteWait() { has_waited_ = true; }

  // Counts a fault against the buffer's allowance.
  void Charge(Guarded& guarded);
  // Opens the buffer until work is next queued.
  void Suspend(Guarded& guarded);

  // Brings the protection up to date. Calls `before_closing` first if there may
  // be more faults than before.
  void Apply(const std::function<void()>& before_closing);

  // The live buffer that has `address` on one of its pages, or null.
  Guarded* Find(uintptr_t address);

 private:
  // Adds the buffers to which aligned words of `bytes` point.
  void FindPointers(std::span<const std::byte> bytes,
                    std::set<uintptr_t>& found);
  void NoteEscapes(const MemoryRange& table);

  order::OrderChecker& order_;
  std::map<uintptr_t, Guarded> guards_;
  // These hold keys of `guards_`.
  std::set<uintptr_t> escaped_;  // Their addresses were seen in memory.
  std::set<uintptr_t> touched_;
  std::set<uintptr_t> charged_;
  std::set<uintptr_t> changed_;
  bool has_waited_ = false;
};

}  // namespace mgpu::sim::host

#endif  // MGPU_SIM_CHECK_HOST_SHARED_MEMORY_GUARDS_H_

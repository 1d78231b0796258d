// The asynchronous accesses to one buffer that nobody has waited for, as every
// block of the launch sees them.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_BUFFER_TRANSFERS_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_BUFFER_TRANSFERS_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "sim/check/kernel/history/in_flight.h"
#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/synchronization/event.h"

namespace mgpu::sim::kernel {

// Thread-safe.
class BufferTransfers {
 public:
  struct Entry {
    uint64_t end = 0;
    Conflict::Party party;
  };
  using Entries = std::multimap<uint64_t, Entry>;  // By their first byte.
  using Handle = Entries::iterator;

  Handle Add(const AsyncAccess& transfer);
  void Remove(Handle handle);

  bool empty() const { return !writes_.any && !reads_.any; }
  // Adds to `conflicts` those of the event with the transfers.
  void Check(const AccessRecord& event, const Pattern& pattern,
             std::vector<Conflict>& conflicts) {
    if (writes_.any) Check(writes_, event, pattern, conflicts);
    if (reads_.any && Writes(event.mode())) {
      Check(reads_, event, pattern, conflicts);
    }
  }

 private:
  struct Index {
    Entries entries;
    uint64_t longest = 0;
    std::atomic<bool> any = false;
  };

  Index& IndexOf(const AccessRecord& event) {
    return Writes(event.mode()) ? writes_ : reads_;
  }
  void Check(const Index& index, const AccessRecord& event,
             const Pattern& pattern, std::vector<Conflict>& conflicts);

  std::mutex mutex_;
  Index reads_;
  Index writes_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_BUFFER_TRANSFERS_H_

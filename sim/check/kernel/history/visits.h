// The accesses of a cluster's blocks to each other's shared memory. Each must
// come before the exit of the block that owns the memory.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_VISITS_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_VISITS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "sim/check/kernel/history/in_flight.h"
#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/synchronization/thread_clock.h"
#include "sim/check/kernel/synchronization/thread_order.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// Staying alive takes no order of memory, so here every barrier counts, however
// relaxed it is and whatever its scope.
class Visits {
 public:
  // A block's copy engine counts among its `threads`.
  Visits(uint32_t blocks, uint32_t threads)
      : threads_(threads), owners_(blocks) {}

  void Clear();
  // To the shared memory of block `rank`.
  void Add(uint32_t rank, const AsyncAccess& visit);
  void Add(uint32_t rank, const AccessRecord& event, Pattern pattern);
  // That block has seen the atomic writes to `bytes` so far.
  void OnPoll(uint32_t rank, ByteRange bytes);

  void OnArrive(const SyncObject& object, ThreadOrder& order,
                const LaneMask& lanes);
  void OnComplete(const SyncObject& object);
  void OnWait(const SyncObject& object, uint32_t rank);
  void OnExit(uint32_t rank, ThreadOrder& order, const LaneMask& lanes);
  // A visit that none of the block's exited threads is after.
  std::optional<AsyncAccess> FindUnordered(uint32_t rank) const;

 private:
  struct Visit {
    ByteRange bytes;  // Empty if there is none.
    AccessRecord event = {};
  };
  struct Owner {
    // For each block and mode, the latest of each thread.
    std::map<std::pair<uint32_t, Mode>, std::vector<Visit>> visits;
    ThreadClock known;
  };
  struct Barrier {
    SyncObject object;
    ThreadClock arrived;
    ThreadClock completed;
  };

  std::vector<Visit>& VisitsOf(uint32_t rank, const AccessRecord& event);
  Barrier& BarrierAt(const SyncObject& object);

  const uint32_t threads_;
  bool any_ = false;
  std::vector<Owner> owners_;
  std::vector<Barrier> barriers_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_VISITS_H_

// The accesses of a cluster's blocks to each other's shared memory. Each must
// come before the exit of the block that owns the memory.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_VISITS_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_VISITS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "sim/check/kernel/history/in_flight.h"
#include "sim/check/kernel/synchronization/thread_clock.h"
#include "sim/check/kernel/synchronization/thread_order.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// Staying alive takes no order of memory, so here every barrier counts, however
// relaxed it is and whatever its scope.
class Visits {
 public:
  explicit Visits(uint32_t blocks) : owners_(blocks) {}

  void Clear();
  // To the shared memory of block `rank`.
  void Add(uint32_t rank, const AsyncAccess& visit);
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
  struct Owner {
    // The latest of each block, thread and mode.
    std::map<std::tuple<uint32_t, uint32_t, Mode>, AsyncAccess> visits;
    ThreadClock known;
  };
  struct Barrier {
    SyncObject object;
    ThreadClock arrived;
    ThreadClock completed;
  };

  Barrier& BarrierAt(const SyncObject& object);

  bool any_ = false;
  std::vector<Owner> owners_;
  std::vector<Barrier> barriers_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_VISITS_H_

// What the checker keeps for the blocks of one cluster, and how their barriers
// and asynchronous copies change it. A block that is in no cluster is one
// alone.

#ifndef MGPU_SIM_CHECK_KERNEL_CLUSTER_H_
#define MGPU_SIM_CHECK_KERNEL_CLUSTER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/check/kernel/history/in_flight.h"
#include "sim/check/kernel/history/shared_history.h"
#include "sim/check/kernel/history/shared_layout.h"
#include "sim/check/kernel/history/shared_writes.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/flags.h"
#include "sim/check/kernel/synchronization/thread_order.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

struct BlockState {
  ThreadOrder order;
  // Of its shared memory, whichever block accesses that.
  SharedHistory history;
  SharedWrites writes;
  InFlight in_flight;
  Flags flags;
  // For each sort of asynchronous group and each thread, how many it has
  // closed.
  std::vector<uint32_t> closed_groups;
};

// Serves one cluster after another. The calls mirror `BlockObserver`'s.
class ClusterState {
 public:
  explicit ClusterState(const LaunchInfo& launch);
  ClusterState(const ClusterState&) = delete;
  ClusterState& operator=(const ClusterState&) = delete;

  uint32_t size() const { return blocks_.size(); }
  BlockState& block(uint32_t rank) { return *blocks_[rank]; }

  void BeginBlock(const BlockInfo& info);

  void OnBarrier(BlockState& block) const {
    block.order.OnBarrier();
    // Other blocks of a cluster are not past this barrier.
    if (size() == 1) block.history.Clear();
  }
  void OnArrive(BlockState& block, const SyncObject& object,
                const LaneMask& lanes);
  void OnComplete(const SyncObject& object);
  void OnWait(BlockState& block, const SyncObject& object,
              const LaneMask& lanes);

  // For an asynchronous access to shared memory, once it has been recorded.
  // `offset_of` gives a lane's address.
  void OnIssue(BlockState& block, const Access& access,
               const AccessRecord& event,
               const std::function<uint64_t(uint32_t)>& offset_of);
  void OnAsyncCommit(BlockState& block, Completion sort,
                     const LaneMask& lanes) const;
  void OnAsyncWait(BlockState& block, Completion sort, const LaneMask& lanes,
                   uint32_t pending);
  void OnAsyncArrive(BlockState& block, const SyncObject& barrier,
                     const LaneMask& lanes);

 private:
  struct Barrier {
    Message arrived;
    Message completed;
    bool has_transfers = false;  // Some in flight may end with it.
  };

  Barrier& BarrierAt(const SyncObject& object);
  uint32_t* ClosedGroups(BlockState& block, Completion sort) const;
  void EndGroups(BlockState& block, Completion sort, const LaneMask& lanes,
                 const std::function<bool(const AsyncAccess&)>& old_enough);
  // Makes the transfers that have `ended` ordinary accesses, made now by
  // `engine`'s copy engine, or else by their own threads. Returns whether there
  // were any.
  bool EndTransfers(const std::function<bool(const AsyncAccess&)>& ended,
                    const ThreadOrder* engine);

  const uint32_t threads_;
  const uint32_t matrix_group_lanes_;
  const SharedLayout layout_;
  const SharedWrites nothing_written_;
  Time now_ = 0;
  std::vector<std::unique_ptr<BlockState>> blocks_;
  std::unordered_map<uint64_t, Barrier> barriers_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_CLUSTER_H_

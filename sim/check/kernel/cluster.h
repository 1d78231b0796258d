// What the checker keeps for the blocks of one cluster, and how their barriers
// and asynchronous copies change it. A block that is in no cluster is one
// alone.

#ifndef MGPU_SIM_CHECK_KERNEL_CLUSTER_H_
#define MGPU_SIM_CHECK_KERNEL_CLUSTER_H_

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/check/kernel/buffer_state.h"
#include "sim/check/kernel/global_transfers.h"
#include "sim/check/kernel/history/in_flight.h"
#include "sim/check/kernel/history/pattern_builder.h"
#include "sim/check/kernel/history/proxy_fences.h"
#include "sim/check/kernel/history/proxy_history.h"
#include "sim/check/kernel/history/shared_history.h"
#include "sim/check/kernel/history/shared_layout.h"
#include "sim/check/kernel/history/shared_writes.h"
#include "sim/check/kernel/history/visits.h"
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
  // The setting up of each barrier in its shared memory, until a barrier of the
  // whole cluster has followed.
  std::vector<AsyncAccess> new_barriers;
  uint32_t exited = 0;
};

// Serves one cluster after another.
struct ClusterState {
  struct Barrier {
    Message arrived;
    Message completed;
    bool has_transfers = false;  // Some in flight may end with it.
  };

  explicit ClusterState(const LaunchInfo& launch);
  ClusterState(const ClusterState&) = delete;
  ClusterState& operator=(const ClusterState&) = delete;

  uint32_t size() const { return blocks.size(); }
  BlockState& block(uint32_t rank) const { return *blocks[rank]; }

  void BeginBlock(const BlockInfo& info);
  Barrier& BarrierAt(const SyncObject& object);
  // Makes the transfers that have `ended` ordinary accesses, made now by
  // `engine`'s copy engine, or else by their own threads. Returns whether there
  // were any.
  template <typename Ended>
  bool EndTransfers(const Ended& ended, const ThreadOrder* engine);

  const uint32_t threads;
  const uint32_t matrix_group_lanes;
  const SharedLayout layout;
  const SharedWrites nothing_written;
  Time now = 0;
  std::vector<std::unique_ptr<BlockState>> blocks;
  std::unordered_map<uint64_t, Barrier> barriers;
  GlobalTransfers global;
  ProxyHistory proxies;
  ProxyFences global_fences;
  ProxyFences tensor_map_fences;
  Visits visits;
};

// The half of a block's observer that hears of synchronization.
class SyncObserver : public BlockObserver {
 public:
  void OnBlockBarrier() override;
  void OnArrive(const SyncObject& object, const LaneMask& lanes) final;
  void OnComplete(const SyncObject& object) final;
  void OnWait(const SyncObject& object, const LaneMask& lanes) final;
  void OnWaveSync(const LaneMask& lanes) final {
    block_.order.OnWaveSync(lanes);
    block_.history.OnWaveSync(block_.order, lanes);
  }
  void OnWaveExchange(const LaneMask& lanes) final {
    block_.order.OnWaveExchange(lanes);
  }
  void OnFence(const LaneMask& lanes, Ordering ordering) override {
    block_.order.OnFence(lanes, ordering);
  }
  void OnScopedArrive(const SyncObject& object, const LaneMask& lanes,
                      Ordering ordering) final;
  void OnScopedWait(const SyncObject& object, const LaneMask& lanes,
                    Ordering ordering) final;
  void OnExit(const LaneMask& lanes) override;
  void OnAsyncCommit(Completion sort, const LaneMask& lanes) final;
  void OnAsyncWait(Completion sort, const LaneMask& lanes, uint32_t pending,
                   bool reads_only) final;
  void OnAsyncArrive(const SyncObject& barrier, const LaneMask& lanes) final;

 protected:
  SyncObserver(ClusterState& cluster, uint32_t rank)
      : cluster_(cluster), block_(cluster.block(rank)), rank_(rank) {}

  // For an asynchronous access, once it has been recorded. `buffer` is null
  // for shared memory.
  void OnIssue(const Access& access, const AccessRecord& event,
               const PatternBuilder& patterns, BufferState* buffer);

  ClusterState& cluster_;
  BlockState& block_;
  const uint32_t rank_;

 private:
  // Comes before an event of these lanes' copy groups.
  void SplitTransfers(const LaneMask& lanes);
  uint32_t* ClosedGroups(Completion sort);
  template <typename OldEnough>
  void EndGroups(Completion sort, const LaneMask& lanes, bool reads_only,
                 OldEnough old_enough);
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_CLUSTER_H_

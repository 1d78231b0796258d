// Observes one block, and hands each event to the part that checks it.

#ifndef MGPU_SIM_CHECK_KERNEL_BLOCK_CHECKER_H_
#define MGPU_SIM_CHECK_KERNEL_BLOCK_CHECKER_H_

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>

#include "sim/check/kernel/block_definedness.h"
#include "sim/check/kernel/cluster.h"
#include "sim/check/kernel/deferred_reads.h"
#include "sim/check/kernel/hazard_observer.h"
#include "sim/check/kernel/history/grid_layout.h"
#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/launch_state.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/flags.h"
#include "sim/check/kernel/synchronization/message.h"
#include "sim/check/kernel/uniform_stores.h"
#include "sim/check/kernel/uses/block_uses.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// Serves one block after another, all of the same rank in `cluster`.
class BlockChecker final : public HazardObserver {
 public:
  BlockChecker(LaunchState& launch, ClusterState& cluster, uint32_t rank)
      : HazardObserver(launch, cluster, rank),
        definedness_(launch, cluster, rank),
        placed_{launch.info} {
    if (launch.racing_loads) uses_.emplace(*launch.racing_loads, block_.order);
  }

  void Begin(const BlockInfo& info, uint32_t worker);
  // Whether its block has ended. Any thread may ask.
  bool idle() const { return idle_.load(std::memory_order_acquire); }

  DefinedBytes* FollowValues(UndefinedReads& reads) override {
    definedness_.set_follower(&reads);
    return &definedness_;
  }
  void BeforeAccess(const Access& access) override;
  void AfterAccess(const Access& access) override;
  void OnBlockBarrier() override;
  void OnFence(const LaneMask& lanes, Ordering ordering) override;
  void OnGate(uint32_t gate, const LaneMask& lanes,
              const LaneMask* condition) override;
  void OnPause() override;
  void OnResume(uint32_t worker) override;
  void OnEnd() override;

 private:
  AccessRecord RecordOf(const Access& access) const;
  FootprintRecorder::Trail& TrailOf(const Access& access);
  Flags& FlagsOf(const Access& access);

  // Ways to do without a pattern, which return whether the access is dealt
  // with. These two are for shared memory, and the third for a buffer.
  bool Defer(const Access& access);
  bool FollowFirstBlock(const Access& access);
  bool FollowStreak(const Access& access);
  // What the last two have in common with `Check`.
  void NotePlain(const Access& access, const AccessRecord& event);
  void EnterStoreGate();
  void NoteBytes(const Access& access);
  void FindRacesLate(const Access& access);

  void Dispatch(const Access& access);
  void BeforeAtomic(const Access& access, const AccessRecord& event);
  void ReleaseExternally(const Access& access);
  void AfterObserving(const Access& access, const AccessRecord& event);
  void Release(const Access& access, const LaneMask& lanes);
  void Acquire(const Access& access);
  void AcquireAgain(const Access& access);

  void Check(const Access& access, const AccessRecord& event);
  // The footprint, and reads of what nothing wrote.
  void NoteBytes(const Access& access, const AccessRecord& event,
                 const Pattern& pattern);
  void FindRaces(const Access& access, const AccessRecord& event,
                 const Pattern& pattern);
  void ReportConflicts(const Access& access, const AccessRecord& event);

  BlockDefinedness definedness_;
  PlacedBlock placed_;
  Worker* worker_ = nullptr;
  std::atomic<bool> idle_ = true;

  bool read_flag_ = false;  // The block has used what an atomic read.
  UniformStores uniform_stores_;
  DeferredReads deferred_;
  std::optional<BlockUses> uses_;

  // Held from `BeforeAccess` to `AfterAccess`.
  std::unique_lock<std::mutex> atomics_;
  std::optional<Released> released_;  // By all its lanes, if that is known.
  bool in_store_gate_ = false;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_BLOCK_CHECKER_H_

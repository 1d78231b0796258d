// Observes one block, and hands each event to the part that checks it.

#ifndef MGPU_SIM_CHECK_KERNEL_BLOCK_CHECKER_H_
#define MGPU_SIM_CHECK_KERNEL_BLOCK_CHECKER_H_

#include <atomic>
#include <cstdint>
#include <mutex>

#include "sim/check/kernel/cluster.h"
#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/launch_state.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/flags.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// Serves one block after another, all of the same rank in `cluster`.
class BlockChecker final : public exec::BlockObserver {
 public:
  BlockChecker(LaunchState& launch, ClusterState& cluster, uint32_t rank)
      : launch_(launch), cluster_(cluster), block_(cluster.block(rank)) {}

  void Begin(const exec::BlockInfo& info, uint32_t worker);
  // Whether its block has ended. Any thread may ask.
  bool idle() const { return idle_.load(std::memory_order_acquire); }

  void BeforeAccess(const exec::Access& access) override;
  void AfterAccess(const exec::Access& access) override;
  void OnBlockBarrier() override;
  void OnArrive(const exec::SyncObject& object,
                const exec::LaneMask& lanes) override;
  void OnComplete(const exec::SyncObject& object) override;
  void OnWait(const exec::SyncObject& object,
              const exec::LaneMask& lanes) override;
  void OnWaveSync(const exec::LaneMask& lanes) override;
  void OnFence(const exec::LaneMask& lanes, exec::MemoryScope scope) override;
  void OnExit(const exec::LaneMask& lanes) override;
  void OnAsyncCommit(exec::Completion group,
                     const exec::LaneMask& lanes) override;
  void OnAsyncWait(exec::Completion group, const exec::LaneMask& lanes,
                   uint32_t pending, bool reads_only) override;
  void OnAsyncArrive(const exec::SyncObject& barrier,
                     const exec::LaneMask& lanes) override;
  void OnResume(uint32_t worker) override;
  void OnEnd() override;

 private:
  AccessRecord RecordOf(const exec::Access& access) const;
  FootprintRecorder::Trail& TrailOf(const exec::Access& access);
  Flags& FlagsOf(const exec::Access& access);

  void BeforeAtomic(const exec::Access& access, const AccessRecord& event);
  void AfterObserving(const exec::Access& access, const AccessRecord& event);
  ThreadClock Released(const exec::Access& access, const exec::LaneMask& lanes);
  void Release(const exec::Access& access, const exec::LaneMask& lanes);
  void Acquire(const exec::Access& access);

  void Check(const exec::Access& access, const AccessRecord& event);
  // The footprint, and reads of what nothing wrote.
  void NoteBytes(const exec::Access& access, const AccessRecord& event,
                 const Pattern& pattern);
  void FindRaces(const exec::Access& access, const AccessRecord& event,
                 const Pattern& pattern);
  void ReportConflicts(const exec::Access& access, const AccessRecord& event);

  LaunchState& launch_;
  ClusterState& cluster_;
  BlockState& block_;
  Worker* worker_ = nullptr;
  std::atomic<bool> idle_ = true;

  // Held from `BeforeAccess` to `AfterAccess`.
  std::unique_lock<std::mutex> atomics_;
  bool in_store_gate_ = false;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_BLOCK_CHECKER_H_

// Judges the conflicts of a launch's plain loads by their use. A conflict is a
// race only if the loading thread uses the value, which is known for certain
// once its block has ended.

#ifndef MGPU_SIM_CHECK_KERNEL_USES_RACING_LOADS_H_
#define MGPU_SIM_CHECK_KERNEL_USES_RACING_LOADS_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <tuple>
#include <vector>

#include "sim/check/kernel/reports/bug_list.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/thread_order.h"
#include "sim/check/kernel/uses/first_reads.h"
#include "sim/check/kernel/uses/passed_gates.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/kernel/use_graph.h"

namespace mgpu::sim::kernel {

// Thread-safe.
class RacingLoads {
 public:
  // Blocks that passed the same gates share an outcome.
  using OutcomeId = uint16_t;
  static constexpr OutcomeId kRunning = 0;
  static constexpr OutcomeId kAllUsed = 1;  // There was no room to keep it.

  // Both outlive this. The kernel has a `UseGraph`.
  RacingLoads(const LaunchInfo& launch, BugList& bugs);

  const LaunchInfo& launch() const { return launch_; }
  bool MayDiscard(const AccessRecord& event) const {
    return graph_.MayDiscard(event.site());
  }

  // Takes out of `conflicts` those whose load was discarded, and those that
  // must wait for its block. `buffer` is null for shared memory.
  void Sift(const Buffer* buffer, std::vector<Conflict>& conflicts);
  // As `FirstReads::Meet`, for the first block of each of a few outcomes.
  void MeetEndedBlocks(const Access& store, const RacingWrites& writes,
                       const ThreadOrder& order,
                       std::vector<Conflict>& conflicts);

  // Forgets the conflicts within `block` whose loads a transient gate has
  // stopped. For those gates, `gates` goes back only to the barrier before.
  void OnBarrier(uint32_t block, const PassedGates& gates);
  // Reports the waiting conflicts whose loads `block` has used so far.
  void OnPause(uint32_t block, const PassedGates& gates);
  // Likewise, and forgets the others.
  void OnEnd(uint32_t block, const PassedGates& gates, OutcomeId outcome);
  // The outcome of a block that is about to end.
  OutcomeId Keep(const PassedGates& gates, const FirstReads& reads);

 private:
  // Remembers its last answer, since one block is mostly like the next.
  class Users {
   public:
    const std::vector<LaneMask>& Of(const PassedGates& gates,
                                    const RacingLoads& loads);

   private:
    PassedGates gates_{0, 1};
    size_t racing_sites_ = 0;
    std::vector<LaneMask> users_;
  };

  // The conflicts that wait for one block, with the repeats merged.
  struct Waiting {
    // The buffer, the two sites, the loading thread, the elements that it
    // loaded, and whether it is a warning.
    using Key =
        std::tuple<const Buffer*, uint32_t, uint32_t, uint32_t, uint32_t, bool>;
    struct Entry {
      const Buffer* buffer = nullptr;
      Conflict conflict;
      bool reported = false;
    };

    std::map<Key, size_t> index;
    std::vector<Entry> entries;
  };

  // Null unless it is a load that may be discarded.
  const Conflict::Party* LoadOf(const Conflict& conflict) const;
  // One bit for each element of the load that has a byte in the conflict.
  uint32_t ElementsOf(const Buffer* buffer, const Conflict& conflict) const;
  bool IsUsed(const Buffer* buffer, const Conflict& conflict,
              const std::vector<LaneMask>& users) const;
  void Hold(Waiting& waiting, const Buffer* buffer, const Conflict& conflict);
  void ReportUsed(Waiting& waiting, const PassedGates& gates);

  const LaunchInfo& launch_;
  const UseGraph& graph_;
  BugList& bugs_;

  // A block sets its outcome and then reads `any_conflict_`, and `Sift` does
  // the reverse. So a launch without conflicts ends its blocks with no lock.
  std::vector<std::atomic<OutcomeId>> outcome_of_;  // By block.
  std::atomic<bool> any_conflict_ = false;
  std::atomic<bool> full_ = false;

  std::mutex mutex_;
  std::map<PassedGates, OutcomeId> ids_;
  std::vector<const PassedGates*> outcomes_;  // By id.
  std::vector<FirstReads> first_reads_;
  size_t kept_bytes_ = 0;
  std::set<uint32_t> racing_sites_;
  // By block: those that wait for its next barrier, and for its end.
  std::map<uint32_t, Waiting> recent_;
  std::map<uint32_t, Waiting> waiting_;
  Users users_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_USES_RACING_LOADS_H_

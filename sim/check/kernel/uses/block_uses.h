// One block's part in judging racing loads by their use.

#ifndef MGPU_SIM_CHECK_KERNEL_USES_BLOCK_USES_H_
#define MGPU_SIM_CHECK_KERNEL_USES_BLOCK_USES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/thread_order.h"
#include "sim/check/kernel/uses/first_reads.h"
#include "sim/check/kernel/uses/passed_gates.h"
#include "sim/check/kernel/uses/racing_loads.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// Serves one block after another.
class BlockUses {
 public:
  // Both outlive this.
  BlockUses(RacingLoads& loads, const ThreadOrder& order);

  PassedGates& gates() { return gates_; }

  void OnAccess(const Access& access, const AccessRecord& event) {
    if (event.mode() == Mode::kRead && access.completion == Completion::kNone) {
      reads_.Add(access, event);
    }
  }
  // For each of the access's conflicts with a load that may be discarded, adds
  // those of the other threads that read the same bytes.
  void AddOtherReaders(const Access& access, const AccessRecord& event,
                       std::vector<Conflict>& conflicts);

  void OnBarrier();
  void OnPause() { loads_.OnPause(order_.block(), gates_); }
  void OnEnd();

 private:
  RacingLoads& loads_;
  const ThreadOrder& order_;
  const std::span<const uint32_t> transient_;
  PassedGates gates_;
  PassedGates before_barrier_;  // Of the transient gates.
  bool had_conflict_ = false;   // Since the latest barrier.
  FirstReads reads_;
  // Of the block before.
  PassedGates last_gates_;
  RacingLoads::OutcomeId last_outcome_ = RacingLoads::kRunning;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_USES_BLOCK_USES_H_

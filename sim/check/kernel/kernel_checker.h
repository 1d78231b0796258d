// Finds the races between the threads of one launch and its reads of unwritten
// shared memory, and notes its footprint. See docs/reference/kernel-races.md.

#ifndef MGPU_SIM_CHECK_KERNEL_KERNEL_CHECKER_H_
#define MGPU_SIM_CHECK_KERNEL_KERNEL_CHECKER_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "runtime/call.h"
#include "runtime/finding.h"
#include "sim/check/shadow/footprint.h"
#include "sim/check/shadow/unwritten_values.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim {

// It also keeps each buffer's `InitializedBytes` up to date with the kernel's
// stores. A kernel that accesses no memory costs it nothing.
class KernelChecker final : public LaunchObserver {
 public:
  // `call` made the launch. `sink` outlives this, and is called by the workers.
  // So is `before_release_to_host`, ahead of each store that releases a flag in
  // memory that the host can read.
  KernelChecker(
      FindingSink& sink, const Call& call,
      std::function<void()> before_release_to_host = [] {});
  ~KernelChecker() override;

  void OnLaunch(const LaunchInfo& launch) override;
  BlockObserver* BeginBlock(const BlockInfo& block, uint32_t worker) override;

  // The rest must not be called while a quantum runs.

  // Other operations may run between this launch's quanta from now on.
  void NoteOverlap();

  // Comes once, when the launch has ended or was abandoned. Reports warnings,
  // and how often each race came again. What it returns is the caller's to
  // report.
  UnwrittenValues Finish();
  // What the launch touched since the last call.
  Footprint TakeFootprint();

 private:
  struct State;

  FindingSink& sink_;
  const Call call_;
  const std::function<void()> before_release_to_host_;
  std::unique_ptr<State> state_;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_CHECK_KERNEL_KERNEL_CHECKER_H_

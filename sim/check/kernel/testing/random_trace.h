// Makes up what a launch does, and tells both the checker and the naive model.

#ifndef MGPU_SIM_CHECK_KERNEL_TESTING_RANDOM_TRACE_H_
#define MGPU_SIM_CHECK_KERNEL_TESTING_RANDOM_TRACE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <vector>

#include "runtime/finding.h"
#include "sim/check/kernel/kernel_checker.h"
#include "sim/check/kernel/testing/made_up_access.h"
#include "sim/check/kernel/testing/naive_model.h"
#include "sim/check/shadow/byte_set.h"
#include "sim/check/shadow/footprint.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim::kernel {

// A few small blocks take turns on one buffer and their shared memories.
class RandomTrace {
 public:
  RandomTrace(uint32_t seed, const Chip& chip, FindingSink& sink);

  // One access or synchronization. Lanes that would race are left out, so the
  // trace is as dense as a race-free one can be.
  void CleanStep();
  // An access in which one lane races, if the trace has room for that.
  NaiveModel::Verdict RacyStep();

  KernelChecker& checker() { return checker_; }
  // What the trace has done to the buffer, but for `Use::kReleased`.
  const ByteSet& used(Use use) const { return used_[use]; }

 private:
  struct Proposal {
    MadeUpAccess access;
    Mode mode;
    uint32_t block;
    bool shared;
  };

  uint32_t Below(uint32_t limit) { return random_() % limit; }
  LaneMask RandomLanes();
  std::vector<uint32_t> ThreadsOf(uint32_t block, const LaneMask& lanes) const;
  void Synchronize();
  Proposal Propose();
  void ChooseOffsets(MadeUpAccess& access);
  // Gives it some of the lanes of an earlier one, at the same or moved offsets.
  void Imitate(Proposal& proposal);
  // Leaves out the lanes that race, but for the first if `keep_one`.
  NaiveModel::Verdict Apply(Proposal proposal, bool keep_one);
  void PassFlags(const Proposal& proposal);
  void NoteUse(const Proposal& proposal, ByteRange bytes);

  std::mt19937 random_;
  const LaunchInfo launch_;
  const uint32_t threads_;
  const uint32_t span_;  // Of the offsets in use.
  // The buffer, then each block's shared memory.
  std::vector<std::byte> memory_;
  const std::shared_ptr<Buffer> buffer_;
  NaiveModel model_;
  KernelChecker checker_;
  std::vector<BlockObserver*> observers_;
  const bool plain_;  // Its accesses are plain, and mostly like earlier ones.
  std::vector<Proposal> recent_;
  uint32_t instructions_ = 0;
  BufferFootprint used_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_TESTING_RANDOM_TRACE_H_

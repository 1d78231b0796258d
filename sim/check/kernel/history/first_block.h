// What one block did in its shared memory with no race. A later block that does
// just the same between two barriers has no race there either.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_FIRST_BLOCK_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_FIRST_BLOCK_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/history/saved_access.h"
#include "sim/check/kernel/history/shared_layout.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/shadow/arena.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// Of each phase, from one barrier of the block to the next, it keeps the steps
// up to the first that it cannot vouch for.
class FirstBlock {
 public:
  // An access as the machine described it.
  struct Original {
    Affine offsets;
    LaneMask lanes;
    Regions regions;
  };

  void BeginBlock();
  void BeginPhase();

  // The block at hand is the first, and all of its phase so far is here.
  bool recording() const { return recording_; }
  // For a plain access that barriers of waves order after all its conflicts.
  void Record(const AccessRecord& event, const Pattern& pattern);
  // For the access that was just recorded, which is affine.
  void KeepOriginal(const Access& access, Regions regions);
  void RecordWaveSync(Time time, const LaneMask& lanes);

  // These return whether a later block's phase is still like the first's.
  bool Follow(const AccessRecord& event, const Pattern& pattern) {
    if (next_ == end_) return false;
    const Step& step = steps_[next_];
    const AccessRecord& first = step.access.event();
    if (step.met != nullptr || first.time != event.time ||
        !first.IsRepeatOf(event) || !pattern.Equals(step.access.pattern())) {
      return false;
    }
    ++next_;
    return true;
  }
  bool FollowWaveSync(Time time, const LaneMask& lanes);
  // Like `Follow`, for an affine access that has no pattern yet. Returns null
  // where it cannot tell.
  const Original* FollowOriginal(const AccessRecord& event,
                                 const Access& access, bool every_thread) {
    if (next_ == end_) return nullptr;
    const Step& step = steps_[next_];
    const AccessRecord& first = step.access.event();
    const Pattern pattern = step.access.pattern();
    if (step.original == nullptr || first.time != event.time ||
        !first.IsRepeatOf(event) || pattern.size != access.size ||
        pattern.every_thread != every_thread ||
        step.original->offsets != *access.affine ||
        std::memcmp(&step.original->lanes, access.lanes, sizeof(LaneMask)) !=
            0) {
      return nullptr;
    }
    ++next_;
    return step.original;
  }

  // Whether `Leave` has anything to do.
  bool in_use() const { return begin_ != end_ || recording_; }
  // Ends both for this phase. Calls `visit(event, pattern)` for each access
  // that was followed in it, oldest first, as made by `block`.
  template <typename Visit>
  void Leave(uint32_t block, Visit visit) {
    for (size_t i = begin_; i < next_; ++i) {
      if (steps_[i].met != nullptr) continue;
      AccessRecord event = steps_[i].access.event();
      event.block = block;
      visit(event, steps_[i].access.pattern());
    }
    begin_ = next_ = end_ = 0;
    recording_ = false;
  }

 private:
  struct Step {
    SavedAccess access;
    const LaneMask* met = nullptr;  // For a barrier of waves, at that time.
    const Original* original = nullptr;
  };

  void Add(const Step& step);

  uint64_t blocks_ = 0;
  size_t phase_ = 0;  // How many the block has begun.
  bool recording_ = false;
  // Steps of the phase at hand.
  size_t begin_ = 0;
  size_t next_ = 0;
  size_t end_ = 0;

  std::vector<Step> steps_;
  std::vector<size_t> phases_;  // The first step of each.
  size_t bytes_ = 0;
  size_t phase_bytes_ = 0;
  Arena arena_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_FIRST_BLOCK_H_

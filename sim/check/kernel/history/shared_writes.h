// Which bytes of a block's shared memory have been written.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_SHARED_WRITES_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_SHARED_WRITES_H_

#include <cstdint>
#include <vector>

#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/history/shared_layout.h"
#include "sim/check/shadow/line.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// Assigning a fresh one is the quick way to start another block.
class SharedWrites {
 public:
  SharedWrites(const LaunchInfo& launch, const SharedLayout& layout);

  void OnWrite(const Pattern& pattern) {
    if (!IsKnownWritten(pattern)) Mark(pattern);
  }
  bool HasUnwritten(const Pattern& pattern) {
    return !IsKnownWritten(pattern) && FindUnwritten(pattern);
  }

  // True only if they have no unwritten byte, though not of all such.
  bool AreWhole(Regions regions) const { return (regions & ~whole_) == 0; }

  LineMask UnwrittenIn(uint64_t line) const { return unwritten_[line]; }
  // Of the bytes `mask`, just those of `unwritten` are so from now on.
  void Set(uint64_t line, LineMask mask, LineMask unwritten) {
    unwritten_[line] = (unwritten_[line] & ~mask) | unwritten;
    if (unwritten != 0) {
      whole_ &= ~layout_.RegionsOf(FirstRangeOf(line, unwritten));
    }
  }

 private:
  bool IsKnownWritten(const Pattern& pattern) const {
    return AreWhole(layout_.RegionsOf(pattern.hull));
  }
  void Mark(const Pattern& pattern);
  bool FindUnwritten(const Pattern& pattern);

  SharedLayout layout_;
  Regions whole_ = 0;  // Some of those with no unwritten byte.
  // The gaps between variables are not in it, so that regions can be whole.
  std::vector<LineMask> unwritten_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_SHARED_WRITES_H_

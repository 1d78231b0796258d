// Which bytes of a block's shared memory have been written.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_SHARED_WRITES_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_SHARED_WRITES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/history/shared_layout.h"
#include "sim/check/shadow/line.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// Bytes that a thread read, though nothing had written them.
struct UnwrittenRead {
  ByteRange bytes;
  uint32_t thread = 0;
};

// Assigning a fresh one is the quick way to start another block.
class SharedWrites {
 public:
  SharedWrites(const LaunchInfo& launch, const SharedLayout& layout);

  void OnWrite(const Pattern& pattern) {
    if (!IsKnownWritten(pattern)) Mark(pattern);
  }
  // The first such part of the pattern.
  std::optional<UnwrittenRead> OnRead(const Pattern& pattern) {
    if (IsKnownWritten(pattern)) return std::nullopt;
    return FindUnwritten(pattern);
  }

 private:
  bool IsKnownWritten(const Pattern& pattern) const {
    return (layout_.RegionsOf(pattern.hull) & ~whole_) == 0;
  }
  void Mark(const Pattern& pattern);
  std::optional<UnwrittenRead> FindUnwritten(const Pattern& pattern);

  SharedLayout layout_;
  Regions whole_ = 0;  // Some of those with no unwritten byte.
  // The gaps between variables are not in it, so that regions can be whole.
  std::vector<LineMask> unwritten_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_SHARED_WRITES_H_

// Tells what a history would have kept of a log that is walked newest first.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_LATER_ACCESSES_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_LATER_ACCESSES_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "sim/check/kernel/history/line_history.h"
#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/shadow/line.h"

namespace mgpu::sim::kernel {

// A plain store takes the place of earlier ones, since a log has no race. And
// an atomic read that is used takes the place of earlier atomic writes.
class LaterAccesses {
 public:
  explicit LaterAccesses(uint32_t lines) : stored_(lines), observed_(lines) {}

  // Adds an access. Returns what is left of it.
  const std::vector<std::pair<uint64_t, LineAccess>>& Add(
      const AccessRecord& event, const Pattern& pattern);
  // Adds an atomic access. Returns whether later ones observed all its bytes.
  bool AddAtomic(const AccessRecord& event, const Pattern& pattern);

 private:
  std::vector<LineMask> stored_;
  std::vector<LineMask> observed_;
  std::vector<std::pair<uint64_t, LineAccess>> left_;  // With their lines.
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_LATER_ACCESSES_H_

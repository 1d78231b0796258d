// Collects what a launch does with memory that nothing wrote. None of it is
// reported before the launch ends, since a race may explain it.

#ifndef MGPU_SIM_CHECK_KERNEL_REPORTS_UNWRITTEN_LIST_H_
#define MGPU_SIM_CHECK_KERNEL_REPORTS_UNWRITTEN_LIST_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "runtime/finding.h"
#include "sim/check/kernel/reports/bug_list.h"
#include "sim/check/shadow/line.h"
#include "sim/check/shadow/unwritten_values.h"
#include "sim/kernel/definedness.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

class UnwrittenList {
 public:
  // `launch` outlives this.
  explicit UnwrittenList(const LaunchInfo& launch) : launch_(launch) {}

  // Thread-safe. `notes` tell of the first of `loads`.
  void AddUse(uint32_t block, std::span<const UndefinedLoad> loads,
              std::span<const Note> notes);
  void AddCopy(const UndefinedCopy& copy);

  // Reports the uses of shared memory, and returns the rest. It leaves out the
  // uses of a buffer or variable in which the launch had a race.
  UnwrittenValues Finish(BugList& bugs, FindingSink& sink);

 private:
  struct Used {
    // Of the example: its offset and block, the lowest that there have been.
    std::pair<uint64_t, uint32_t> place = {UINT64_MAX, 0};
    UnwrittenValues::Used values;
    std::map<uint64_t, LineMask> lines;
    uint32_t size = 0;
    uint64_t count = 0;
  };
  struct Copied {
    UnwrittenValues::Copied values;
    std::optional<MemoryBytes> from;
  };

  const LaunchInfo& launch_;
  std::mutex mutex_;
  // By a buffer's number, or by a shared variable's address and a source line.
  std::map<uint64_t, Used> in_buffers_;
  std::map<std::pair<uint32_t, uint32_t>, Used> in_shared_;
  std::map<uint64_t, Copied> copied_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_REPORTS_UNWRITTEN_LIST_H_

// The asynchronous accesses to one block's shared memory that nobody has waited
// for. They are unordered with every thread, even the one that began them.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_IN_FLIGHT_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_IN_FLIGHT_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/shadow/line.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// One thread's asynchronous access, or those of a run of threads that go on
// where the one before ends. A run lies in one word of a `LaneMask`.
struct AsyncAccess {
  uint64_t bytes_per_thread() const {
    return threads == 1 ? bytes.size() : bytes.size() / threads;
  }
  // That of thread `thread + index`.
  AsyncAccess Part(uint32_t index) const;
  // Whether `lanes` has some of its threads, and not all.
  bool IsCutBy(const LaneMask& lanes) const {
    if (threads == 1) return false;
    const uint64_t run = FirstBytes(threads) << thread % 64;
    const uint64_t some = lanes.word(thread / 64) & run;
    return some != 0 && some != run;
  }

  ByteRange bytes;
  AccessRecord event = {};
  uint32_t thread = 0;
  Completion completion = Completion::kNone;
  uint32_t group = 0;  // How many the thread had closed, of its sort.
  // Waiting for this ends it too, once that has completed a phase.
  std::optional<SyncObject> barrier;
  bool phase_complete = false;
  uint32_t threads = 1;
};

// Replaces each of `transfers` that `is_cut` by one for each of its threads.
template <typename Transfer, typename IsCut>
void SplitRuns(std::vector<Transfer>& transfers, IsCut is_cut) {
  if (std::ranges::none_of(transfers, is_cut)) return;
  for (const Transfer& run : std::exchange(transfers, {})) {
    const uint32_t parts = is_cut(run) ? run.threads : 1;
    for (uint32_t i = 0; i < parts; ++i) {
      AsyncAccess& part = transfers.emplace_back(run);
      if (parts > 1) part = run.Part(i);
    }
  }
}

class InFlight {
 public:
  explicit InFlight(uint32_t lines) : lines_(lines) {}

  bool empty() const { return transfers_.empty(); }
  // Their bytes and events must not be changed.
  std::span<AsyncAccess> transfers() { return transfers_; }

  void Add(const AsyncAccess& transfer);
  // Afterwards `lanes` has all or none of each transfer's threads.
  void Split(const LaneMask& lanes) {
    SplitRuns(transfers_,
              [&](const AsyncAccess& run) { return run.IsCutBy(lanes); });
  }
  template <typename Ended>
  void RemoveIf(Ended ended) {
    if (std::erase_if(transfers_, ended) != 0) MarkAgain();
  }
  void Clear();

  // Adds to `conflicts` those of the event with the transfers.
  void Check(const AccessRecord& event, const Pattern& pattern,
             std::vector<Conflict>& conflicts) const;

 private:
  struct Line {
    LineMask touched = 0;
    LineMask written = 0;
  };

  void Mark(ByteRange bytes, Mode mode);
  void MarkAgain();

  const uint32_t lines_;
  std::vector<AsyncAccess> transfers_;
  std::vector<Line> marks_;
  ByteRange hull_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_IN_FLIGHT_H_

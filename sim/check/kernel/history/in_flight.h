// The asynchronous accesses to one block's shared memory that nobody has waited
// for. They are unordered with every thread, even the one that began them.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_IN_FLIGHT_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_IN_FLIGHT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/shadow/line.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// One thread's asynchronous access.
struct AsyncAccess {
  ByteRange bytes;
  AccessRecord event = {};
  uint32_t thread = 0;
  Completion completion = Completion::kNone;
  uint32_t group = 0;  // How many the thread had closed, of its sort.
  // Waiting for this ends it too, once that has completed a phase.
  std::optional<SyncObject> barrier;
  bool phase_complete = false;
};

class InFlight {
 public:
  explicit InFlight(uint32_t lines) : lines_(lines) {}

  bool empty() const { return transfers_.empty(); }
  // Their bytes and events must not be changed.
  std::span<AsyncAccess> transfers() { return transfers_; }

  // `common` has all but these three.
  void Add(const AsyncAccess& common, ByteRange bytes, uint32_t thread,
           uint32_t group);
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

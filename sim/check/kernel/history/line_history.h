// Shadow memory for one line: the accesses that a later access may race with.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_LINE_HISTORY_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_LINE_HISTORY_H_

#include <cstdint>
#include <span>
#include <vector>

#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/thread_order.h"
#include "sim/check/shadow/arena.h"

namespace mgpu::sim::kernel {

// What recording an instruction's touches needs, and what it finds.
struct Recording {
  // Of the block that made them. Null for touches that are known to race with
  // nothing so far, and so are only to be remembered.
  const ThreadOrder* order;
  std::vector<Conflict>& conflicts;
  Arena& arena;
  int64_t& budget;  // The bytes that histories may still take from the arena.
  // Of a thread's touches at one time, the first to be recorded is the latest.
  bool backwards = false;
};

// The bytes at which `touch` is after the atomic writes so far.
inline LineMask Observed(const LineAccess& touch) {
  if (!touch.event.observes()) return 0;
  if (!touch.event.sees_word()) return touch.mask;
  const LineMask pairs = touch.mask | touch.mask >> 1;
  return ((pairs | pairs >> 2) & 0x1111'1111'1111'1111) * 0xf;
}

// A touch takes the place of those like it that happen before it. Of those
// that are not, a byte keeps a few from each block; and with no budget left, a
// touch drives out another. Forgetting a touch can hide a race, but never makes
// one.
class LineHistory {
 public:
  LineHistory() = default;
  explicit LineHistory(const LineAccess& first) : count_(1), only_(first) {}

  void Record(uint64_t line, LineMask mask, const AccessRecord& event,
              Owners owners, const Recording& recording);

  std::span<const LineAccess> kept() const {
    return {capacity_ == 0 ? &only_ : many_, count_};
  }

  // Keeps its room.
  void Clear() { count_ = refused_read_ = 0; }

 private:
  LineAccess* touches() { return capacity_ == 0 ? &only_ : many_; }
  // Succeeds if the same threads come back, in the same mode, to bytes that are
  // theirs alone.
  bool Renew(LineMask mask, const AccessRecord& event, Owners owners,
             bool backwards);
  void RecordAmongOthers(uint64_t line, LineAccess touch,
                         const Recording& recording);
  void Append(const LineAccess& touch, const Recording& recording);

  void NoteRefusedReads(const LineAccess& write,
                        const ThreadOrder& order) const;

  uint32_t count_ : 31 = 0;
  uint32_t refused_read_ : 1 = 0;
  uint32_t capacity_ = 0;  // Of `many_`; 0 while `only_` is in use.
  union {
    LineAccess only_ = {};
    LineAccess* many_;
  };
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_LINE_HISTORY_H_

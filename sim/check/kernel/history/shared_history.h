// The accesses to one block's shared memory since its last barrier.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_SHARED_HISTORY_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_SHARED_HISTORY_H_

#include <cstdint>
#include <vector>

#include "sim/check/kernel/history/access_log.h"
#include "sim/check/kernel/history/line_history.h"
#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/history/shared_layout.h"
#include "sim/check/kernel/history/word_owners.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/thread_order.h"
#include "sim/check/shadow/arena.h"

namespace mgpu::sim::kernel {

// Between two barriers most bytes are only read, only updated atomically, or
// one thread's alone. Accesses that quick tests show to be such just go to a
// log, which moves into a history for each line when another access meets it.
class SharedHistory {
 public:
  // `long_lived` says that `Clear` will be rare, so that a log would fill up.
  SharedHistory(const SharedLayout& layout, bool long_lived);

  // Adds to `conflicts` those of the event with earlier ones. Without an
  // `order`, the event is only remembered.
  void Record(const AccessRecord& event, const Pattern& pattern,
              const ThreadOrder* order, std::vector<Conflict>& conflicts);
  // For when all that was recorded happens before all that is to come.
  void Clear();

 private:
  // Notes the event's regions. Returns whether they show that it cannot race.
  bool Claim(const AccessRecord& event, const Pattern& pattern,
             Regions regions);
  // Whether it is plain that the event races with nothing in the log.
  bool FitsLog(const AccessRecord& event, const Pattern& pattern);
  void ClearLog();
  void RecordByLine(const AccessRecord& event, const Pattern& pattern,
                    const Recording& recording);

  const SharedLayout layout_;
  const bool long_lived_;

  Regions read_ = 0;
  Regions updated_ = 0;
  Regions stored_ = 0;
  uint32_t update_sizes_ = 0;  // A bit for each `Manner::size` but 0.

  Regions logged_ = 0;
  Regions dropped_ = 0;  // Where an access found the log full.
  Arena log_arena_;
  AccessLog log_;
  WordOwners owners_;
  size_t in_owners_ = 0;  // How many of the log's entries, from the oldest on.

  Regions in_lines_ = 0;
  Arena line_arena_;
  int64_t budget_;
  std::vector<LineHistory> lines_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_SHARED_HISTORY_H_

// The accesses that the threads of one launch have made to one buffer.

#ifndef MGPU_SIM_CHECK_KERNEL_BUFFER_HISTORY_H_
#define MGPU_SIM_CHECK_KERNEL_BUFFER_HISTORY_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "sim/check/kernel/access_log.h"
#include "sim/check/kernel/event.h"
#include "sim/check/kernel/line_history.h"
#include "sim/check/kernel/pattern.h"
#include "sim/check/kernel/thread_order.h"
#include "sim/check/shadow/arena.h"
#include "sim/check/shadow/page_table.h"

namespace mgpu::sim::kernel {

// While a launch only reads the buffer, or only updates it atomically, nothing
// can race, and its accesses just go to a log. The first access of another sort
// moves the logs into a history for each line, where all later ones go too.
// Workers may record at once.
class BufferHistory {
 public:
  // What one worker brings. Its arena must outlive the history.
  struct Writer {
    uint32_t worker;
    Arena& arena;
    std::vector<Conflict>& conflicts;
  };

  BufferHistory(uint64_t size, uint32_t workers, Arena& arena);

  // Adds to `writer.conflicts` those of the event with earlier ones.
  void Record(const Event& event, const Pattern& pattern,
              const ThreadOrder& order, const Writer& writer);

 private:
  enum class State : uint8_t {
    kUntouched,
    kLoggingReads,
    kLoggingUpdates,
    kMovingLogs,
    kByLine,
  };
  struct Page {
    std::atomic<bool> locked;
    std::array<LineHistory, kPageLines> lines;
  };
  // A worker's share of the memory that the history may take.
  struct Account {
    AccessLog log;
    int64_t budget;
  };

  Account& AccountOf(const Writer& writer);
  bool MayLog(const Event& event);
  void MoveLogs(const Recording& recording);
  void RecordByLine(const Event& event, const Pattern& pattern,
                    const Recording& recording);

  const uint64_t size_;
  const uint32_t workers_;
  std::atomic<Account*>* const accounts_;
  std::atomic<State> state_ = State::kUntouched;
  std::mutex moving_;
  PageTable<Page> pages_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_BUFFER_HISTORY_H_

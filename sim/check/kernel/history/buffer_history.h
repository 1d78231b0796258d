// Shadow memory for one buffer: the accesses that a launch's threads have made.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_BUFFER_HISTORY_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_BUFFER_HISTORY_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "sim/check/kernel/history/access_log.h"
#include "sim/check/kernel/history/atomic_log.h"
#include "sim/check/kernel/history/byte_marks.h"
#include "sim/check/kernel/history/grid_layout.h"
#include "sim/check/kernel/history/line_history.h"
#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/thread_order.h"
#include "sim/check/shadow/arena.h"
#include "sim/check/shadow/page_table.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// While a launch only reads the buffer, only updates it atomically or only
// stores one value, nothing can race, and its accesses just go to a log. So
// they do while a `GridLayout` holds for them all, or else while `ByteMarks`
// show that each byte is only read, or is one thread's alone. The first access
// of another sort moves the logs into a history for each line, where all later
// ones go too. An `AtomicLog` may keep a part of the buffer out of all that.
// Workers may record at once.
class BufferHistory {
 public:
  // What one worker brings. Its arena must outlive the history.
  struct Writer {
    uint32_t worker;
    Arena& arena;
    std::vector<Conflict>& conflicts;
    bool asynchronous = false;       // `WritesUnder` may follow.
    const Access* access = nullptr;  // Null for an asynchronous one.
    const PlacedBlock* block = nullptr;
    // Comes with `access`, and is set if the log alone has dealt with that.
    AccessLog::Bookmark* bookmark = nullptr;
  };

  BufferHistory(uint64_t size, uint32_t workers, Arena& arena);

  // Adds to `writer.conflicts` those of the event with earlier ones. Without
  // an `order`, the event is only remembered.
  void Record(const AccessRecord& event, const Pattern& pattern,
              const ThreadOrder* order, const Writer& writer);
  // Like `Record`, for an access that moves the pattern of a bookmarked one to
  // `access.affine->base`. Returns false if that takes more than the log. If
  // another worker has moved the log meanwhile, it calls `late()`, which must
  // call `RecordLate`.
  template <typename Late>
  bool RecordAgain(const AccessLog::Bookmark& bookmark,
                   const AccessRecord& event, const Access& access,
                   const PlacedBlock& block, Late late) {
    const State state = state_.load(std::memory_order_acquire);
    const bool only_read =
        state == State::kLoggingReads && event.mode() == Mode::kRead;
    const bool needs_no_layout =
        only_read && fit_.load(std::memory_order_acquire) == Fit::kBroken;
    if ((!only_read && state != State::kLoggingOwnCells) ||
        (!needs_no_layout && !layout_->Holds(access, block)) ||
        !atomics_.HasCeded({access.begin, access.end}) ||
        !bookmark.Extend(event, access.affine->base)) {
      return false;
    }
    if (!only_read) Publish();
    if (state_.load(std::memory_order_relaxed) != state) late();
    return true;
  }
  void RecordLate(const AccessRecord& event, const Pattern& pattern,
                  const ThreadOrder* order, const Writer& writer);
  // For a read that was just recorded: the writes to its bytes, ordered or not.
  std::vector<Conflict> WritesUnder(const AccessRecord& read,
                                    const Pattern& pattern, Arena& arena);

 private:
  enum class State : uint8_t {
    kUntouched,
    kLoggingReads,
    kLoggingUpdates,
    kLoggingEqualStores,
    kLoggingOwnCells,
    kStartingMarks,
    kMarking,
    kMovingLogs,
    kByLine,
  };
  // Of `layout_` to all the accesses so far.
  enum class Fit : uint8_t { kUnknown, kHolds, kBroken };
  // Each of its lines is made on first use, so that a fresh page is not read.
  struct Page {
    Page() {}  // Not `= default`, which the union would delete.

    // Returns whether the line is yet to be made, which the caller then does.
    bool Claim(uint64_t line) {
      const uint64_t bit = uint64_t{1} << line % kPageLines;
      return (std::exchange(made, made | bit) & bit) == 0;
    }

    void Record(uint64_t line, const LineAccess& touch,
                const Recording& recording);

    std::atomic<bool> locked = false;
    uint64_t made = 0;
    union {
      std::array<LineHistory, kPageLines> lines;
    };
  };
  // What one worker has of its own.
  struct Account {
    AccessLog log;
    ByteMarks::Spares spares = {};
    AccessLog::Serial marked_end = 0;  // Of what `StartMarks` found in the log.
  };
  struct Value {
    bool operator==(const Value&) const = default;

    uint64_t bytes = 0;
    uint32_t size = 0;
  };

  Account& AccountOf(const Writer& writer);
  // Logs the access and returns true, if it races with nothing so far.
  bool TryToLog(const AccessRecord& event, const Pattern& pattern,
                Account& account, const Writer& writer);
  // Whether the state is `wanted`, as it becomes if it was kUntouched.
  bool Enter(State wanted);
  // Whether the layout holds for this access and for all before it.
  bool FitsLayout(const AccessRecord& event, const Writer& writer);
  bool SettleFit(bool plain, const Writer& writer);
  // Whether the state is now kLoggingOwnCells.
  bool StartOwnCells();
  // Either a worker that changes the state then finds what was just logged, or
  // this one finds the change.
  void Publish() const {
    if (workers_ > 1) std::atomic_thread_fence(std::memory_order_seq_cst);
  }
  bool FitsUpdates(Manner manner);
  // Whether the state is kLoggingEqualStores, and the store is one of those.
  bool FitsEqualStores(uint32_t size, const StoredValues& values);
  // For the access that was just logged, if the state has changed meanwhile.
  bool CatchUp(const AccessRecord& event, const Pattern& pattern,
               Account& account, Arena& arena);
  // Returns whether the state is now kMarking.
  bool StartMarks(Account& account, Arena& arena);
  bool LogAndMark(const AccessRecord& event, const Pattern& pattern,
                  Account& account, const Writer& writer);
  // Calls `visit(page, line, mask, owners)` for each touch, with the page
  // locked.
  template <typename Visit>
  void Walk(const Pattern& pattern, Arena& arena, Visit visit);
  Page& PageAt(uint64_t index, Arena& arena) {
    return *GetOrMake(lines_.At(index, arena),
                      [&] { return arena.New<Page>(); });
  }
  void MoveLogs(const Writer& writer);
  // For an access that does not go to `atomics_`.
  void ClaimFromAtomics(ByteRange bytes, const Writer& writer);
  void RecordByLine(const AccessRecord& event, const Pattern& pattern,
                    const ThreadOrder* order, const Writer& writer,
                    bool backwards = false);

  const uint64_t size_;
  const uint32_t workers_;
  std::atomic<Account*>* const accounts_;
  std::atomic<State> state_ = State::kUntouched;
  std::atomic<uint8_t> update_size_ = 0;  // `Manner::size` of those logged.
  std::atomic<bool> dropped_ = false;     // An access found its log full.
  Value stored_;  // Set before the state becomes kLoggingEqualStores.
  std::atomic<Fit> fit_ = Fit::kUnknown;  // Changes under `moving_`.
  std::optional<GridLayout> layout_;      // Set before that becomes kHolds.
  std::mutex moving_;
  ByteMarks marks_;  // Of the accesses in the logs.
  PageTable<Page> lines_;
  // The workers share these, since any one of them may do most of the work.
  alignas(64) std::atomic<size_t> logged_bytes_ = 0;
  std::atomic<int64_t> line_budget_;
  AtomicLog atomics_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_BUFFER_HISTORY_H_

#include "sim/check/kernel/history/buffer_history.h"

#include <algorithm>
#include <new>

#include "runtime/report/output.h"
#include "sim/check/kernel/history/later_accesses.h"
#include "sim/check/kernel/history/page_lock.h"

namespace mgpu::sim::kernel {
namespace {

// These bound a buffer's history by a multiple of its size, plus a constant
// that lets small buffers be exact.
constexpr uint64_t LogBytes(uint64_t size) { return size / 4 + (8 << 20); }
constexpr uint64_t TouchBytes(uint64_t size) { return size + (64 << 20); }

ByteMarks::Change FirstChange(const AccessRecord& event) {
  return IsStore(event.mode()) ? ByteMarks::Change::kStore
                               : ByteMarks::Change::kRead;
}

}  // namespace

BufferHistory::BufferHistory(uint64_t size, uint32_t workers, Arena& arena)
    : size_(size),
      workers_(workers),
      accounts_(arena.NewApart<std::atomic<Account*>>(workers)),
      marks_(size, /*locking=*/workers > 1),
      lines_(size),
      line_budget_(TouchBytes(size)) {}

[[gnu::flatten]] void BufferHistory::Record(const AccessRecord& event,
                                            const Pattern& pattern,
                                            const ThreadOrder* order,
                                            const Writer& writer) {
  if (!atomics_.HasCeded(pattern.hull)) {
    if (IsAtomic(event.mode()) && order != nullptr && !writer.asynchronous &&
        atomics_.Add(event, pattern, TouchBytes(size_), writer.arena)) {
      return;
    }
    ClaimFromAtomics(pattern.hull, writer);
  }
  if (state_.load(std::memory_order_acquire) != State::kByLine) {
    if (TryToLog(event, pattern, AccountOf(writer), writer)) return;
    MoveLogs(writer);
  }
  RecordByLine(event, pattern, order, writer);
}

void BufferHistory::RecordLate(const AccessRecord& event,
                               const Pattern& pattern, const ThreadOrder* order,
                               const Writer& writer) {
  if (CatchUp(event, pattern, AccountOf(writer), writer.arena)) return;
  MoveLogs(writer);
  RecordByLine(event, pattern, order, writer);
}

inline BufferHistory::Account& BufferHistory::AccountOf(const Writer& writer) {
  return *GetOrMake(accounts_[writer.worker], [&] {
    return new (writer.arena.Allocate(sizeof(Account)))
        Account{AccessLog(logged_bytes_)};
  });
}

inline bool BufferHistory::TryToLog(const AccessRecord& event,
                                    const Pattern& pattern, Account& account,
                                    const Writer& writer) {
  if (event.observes()) return false;
  const bool fits = FitsLayout(event, writer);
  const bool updates = event.mode() == Mode::kAtomicUpdate;
  if (updates && !FitsUpdates(event.manner())) return false;
  const State wanted = updates ? State::kLoggingUpdates : State::kLoggingReads;
  if (!IsStore(event.mode()) && Enter(wanted)) {
    if (!account.log.Append(event, pattern, LogBytes(size_), writer.arena)) {
      dropped_.store(true, std::memory_order_relaxed);
      return state_ == wanted;
    }
    if (writer.access != nullptr) {
      *writer.bookmark = account.log.BookmarkOf(event);
    }
    // An access that comes just too late for another worker's move is lost.
    return updates || state_.load(std::memory_order_relaxed) == wanted ||
           CatchUp(event, pattern, account, writer.arena);
  }
  if (event.mode() == Mode::kWrite && writer.access != nullptr &&
      writer.access->values != nullptr &&
      FitsEqualStores(pattern.size, *writer.access->values)) {
    if (!account.log.Append(event, pattern, 2 * TouchBytes(size_),
                            writer.arena)) {
      return false;
    }
    Publish();
    return state_ == State::kLoggingEqualStores ||
           CatchUp(event, pattern, account, writer.arena);
  }
  if (fits && (state_ == State::kLoggingOwnCells || StartOwnCells()) &&
      account.log.Append(event, pattern, TouchBytes(size_), writer.arena)) {
    *writer.bookmark = account.log.BookmarkOf(event);
    Publish();
    return state_ == State::kLoggingOwnCells ||
           CatchUp(event, pattern, account, writer.arena);
  }
  return !updates &&
         (state_.load(std::memory_order_acquire) == State::kMarking ||
          StartMarks(account, writer.arena)) &&
         LogAndMark(event, pattern, account, writer);
}

inline bool BufferHistory::Enter(State wanted) {
  State state = state_.load(std::memory_order_relaxed);
  return (state == State::kUntouched &&
          state_.compare_exchange_strong(state, wanted)) ||
         state == wanted;
}

inline bool BufferHistory::FitsLayout(const AccessRecord& event,
                                      const Writer& writer) {
  const Fit fit = fit_.load(std::memory_order_acquire);
  if (fit == Fit::kBroken) return false;
  // Even a thread's own store may not be visible to the others.
  const bool plain = writer.access != nullptr && !IsAtomic(event.mode()) &&
                     event.manner().role != Manner::Role::kReadOnly;
  return (fit == Fit::kHolds && plain &&
          layout_->Holds(*writer.access, *writer.block)) ||
         SettleFit(plain, writer);
}

[[gnu::noinline]] bool BufferHistory::SettleFit(bool plain,
                                                const Writer& writer) {
  const std::lock_guard lock(moving_);
  if (fit_ == Fit::kUnknown && plain) {
    layout_ = GridLayout::Guess(*writer.access, *writer.block);
  }
  const bool holds = fit_ != Fit::kBroken && plain && layout_ &&
                     layout_->Holds(*writer.access, *writer.block);
  fit_ = holds ? Fit::kHolds : Fit::kBroken;
  return holds;
}

[[gnu::noinline]] bool BufferHistory::StartOwnCells() {
  const std::lock_guard lock(moving_);
  if (fit_ == Fit::kHolds && !dropped_ &&
      (state_ == State::kUntouched || state_ == State::kLoggingReads ||
       state_ == State::kLoggingEqualStores)) {
    state_ = State::kLoggingOwnCells;
  }
  return state_ == State::kLoggingOwnCells;
}

bool BufferHistory::FitsUpdates(Manner manner) {
  uint8_t size = update_size_.load(std::memory_order_relaxed);
  if (size == 0 && update_size_.compare_exchange_strong(size, manner.size)) {
    size = manner.size;
  }
  return manner.IsAtomicWith({.size = size}, Reach::kDevice);
}

bool BufferHistory::FitsEqualStores(uint32_t size, const StoredValues& values) {
  const State state = state_.load(std::memory_order_acquire);
  if ((state != State::kUntouched && state != State::kLoggingEqualStores) ||
      size > sizeof(Value::bytes) || !values.IsUniform()) {
    return false;
  }
  Value value{.size = size};
  values.Get(0, reinterpret_cast<std::byte*>(&value.bytes));
  if (state == State::kUntouched) {
    const std::lock_guard lock(moving_);
    if (state_ == State::kUntouched) stored_ = value;
    if (!Enter(State::kLoggingEqualStores)) return false;
  }
  return value == stored_;
}

[[gnu::noinline]] bool BufferHistory::CatchUp(const AccessRecord& event,
                                              const Pattern& pattern,
                                              Account& account, Arena& arena) {
  if (StartMarks(account, arena) &&
      (account.marked_end == account.log.next() ||
       marks_.Mark(FirstChange(event), pattern, account.spares, arena)) &&
      state_ == State::kMarking) {
    return true;
  }
  account.log.RemoveNewest(event);
  return false;
}

[[gnu::noinline]] bool BufferHistory::StartMarks(Account& account,
                                                 Arena& arena) {
  const std::lock_guard lock(moving_);
  if (Enter(State::kMarking)) return true;
  // Then the accesses in the logs are known not to race, whatever the marks
  // say.
  const bool owned = state_ == State::kLoggingOwnCells;
  if ((!owned && state_ != State::kLoggingReads &&
       state_ != State::kLoggingEqualStores) ||
      dropped_) {
    return false;
  }
  fit_ = Fit::kBroken;
  state_ = State::kStartingMarks;
  bool fits = true;
  for (uint32_t worker = 0; worker < workers_; ++worker) {
    Account* owner = accounts_[worker];
    if (owner == nullptr) continue;
    owner->log.ForEach([&](const AccessRecord& event, const Pattern& pattern,
                           AccessLog::Serial serial) {
      owner->marked_end = std::max(owner->marked_end, serial + 1);
      if (fits &&
          (owner != &account || (owned && IsStore(event.mode())) ||
           account.log.FindPrecedent(event, pattern, serial) == nullptr)) {
        fits =
            marks_.Mark(FirstChange(event), pattern, account.spares, arena) ||
            owned;
      }
    });
  }
  if (!fits) return false;
  state_ = State::kMarking;
  return true;
}

[[gnu::noinline]] bool BufferHistory::LogAndMark(const AccessRecord& event,
                                                 const Pattern& pattern,
                                                 Account& account,
                                                 const Writer& writer) {
  using Change = ByteMarks::Change;
  const bool stores = IsStore(event.mode());
  // Even a thread's own store may not be visible to these.
  const bool wary =
      writer.asynchronous || event.manner().role == Manner::Role::kReadOnly;
  const AccessRecord* precedent =
      wary ? nullptr : account.log.FindPrecedent(event, pattern);
  // Whoever finds these bytes marked must find the entry too, so it comes
  // first. Reads leave room for stores, which are never dropped.
  const bool logged = account.log.Append(
      event, pattern, (stores ? 2 : 1) * TouchBytes(size_), writer.arena);
  if (!logged) {
    if (stores) return false;
    dropped_.store(true, std::memory_order_relaxed);
  }
  const bool marked =
      precedent != nullptr && (!stores || IsStore(precedent->mode()));
  const Change change =
      precedent != nullptr ? Change::kOverwrite : FirstChange(event);
  if ((marked || marks_.Mark(change, pattern, account.spares, writer.arena)) &&
      state_ == State::kMarking) {
    return true;
  }
  // It goes by line instead, and must not crowd out what it may race with.
  if (logged) account.log.RemoveNewest(event);
  return false;
}

[[gnu::noinline]] void BufferHistory::MoveLogs(const Writer& writer) {
  const std::lock_guard lock(moving_);
  if (state_ == State::kByLine) return;
  const bool backwards =
      state_.exchange(State::kMovingLogs) >= State::kLoggingEqualStores;
  if (dropped_) {
    NoteUnchecked(
        "races with some of a kernel's reads and atomics of a buffer, because "
        "there were too many to log");
  }
  for (uint32_t worker = 0; worker < workers_; ++worker) {
    const Account* account = accounts_[worker];
    if (account == nullptr) continue;
    account->log.ForEach([&](const AccessRecord& event, const Pattern& pattern,
                             AccessLog::Serial /*serial*/) {
      RecordByLine(event, pattern, nullptr, writer, backwards);
    });
  }
  state_ = State::kByLine;
}

[[gnu::noinline]] void BufferHistory::ClaimFromAtomics(ByteRange bytes,
                                                       const Writer& writer) {
  atomics_.Cede(bytes, [&](const AccessLog& log) {
    MoveLogs(writer);
    LaterAccesses later(size_ / kLineBytes);
    const int64_t before = line_budget_;
    int64_t budget = before;
    const Recording recording{nullptr, writer.conflicts, writer.arena, budget};
    log.ForEach([&](const AccessRecord& event, const Pattern& pattern,
                    AccessLog::Serial /*serial*/) {
      for (const auto& [line, touch] : later.Add(event, pattern)) {
        Page& page = PageAt(line / kPageLines, writer.arena);
        PageLock lock;
        lock.MoveTo(page.locked);
        page.Record(line, touch, recording);
      }
    });
    line_budget_ -= before - budget;
  });
}

inline void BufferHistory::Page::Record(uint64_t line, const LineAccess& touch,
                                        const Recording& recording) {
  LineHistory* history = &lines[line % kPageLines];
  if (Claim(line)) {
    new (history) LineHistory(touch);
  } else {
    history->Record(line, touch.mask, touch.event, touch.owners, recording);
  }
}

template <typename Visit>
void BufferHistory::Walk(const Pattern& pattern, Arena& arena, Visit visit) {
  PageLock lock;
  uint64_t index = UINT64_MAX;
  Page* page = nullptr;
  pattern.ForEachTouch([&](uint64_t line, LineMask mask, Owners owners) {
    if (line / kPageLines != index) {
      index = line / kPageLines;
      page = &PageAt(index, arena);
      if (workers_ > 1) lock.MoveTo(page->locked);
    }
    visit(*page, line, mask, owners);
  });
}

std::vector<Conflict> BufferHistory::WritesUnder(const AccessRecord& read,
                                                 const Pattern& pattern,
                                                 Arena& arena) {
  std::vector<Conflict> writes;
  if (state_ != State::kByLine) return writes;
  Walk(pattern, arena,
       [&](Page& page, uint64_t line, LineMask mask, Owners owners) {
         if ((page.made >> line % kPageLines & 1) == 0) return;
         for (const LineAccess& old : page.lines[line % kPageLines].kept()) {
           if (!Writes(old.event.mode())) continue;
           ForEachShare(
               old.mask & mask, old.owners, owners,
               [&](LineMask share, uint32_t actor, uint32_t thread) {
                 writes.push_back(
                     {line, share, {old.event, actor}, {read, thread}});
               });
         }
       });
  return writes;
}

[[gnu::flatten, gnu::noinline]] void BufferHistory::RecordByLine(
    const AccessRecord& event, const Pattern& pattern, const ThreadOrder* order,
    const Writer& writer, bool backwards) {
  const int64_t before = line_budget_.load(std::memory_order_relaxed);
  int64_t budget = before;
  const Recording recording{order, writer.conflicts, writer.arena, budget,
                            backwards};
  Walk(pattern, recording.arena,
       [&](Page& page, uint64_t line, LineMask mask, Owners owners) {
         page.Record(line, {mask, event, owners}, recording);
       });
  if (budget != before) line_budget_ -= before - budget;
}

}  // namespace mgpu::sim::kernel

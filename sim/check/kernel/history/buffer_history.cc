#include "sim/check/kernel/history/buffer_history.h"

#include <new>
#include <thread>

#include "runtime/report/output.h"

namespace mgpu::sim::kernel {
namespace {

// A buffer's pages take 5/8 of its size. With these its history stays below
// twice its size, plus a constant that lets small buffers be exact. Logged
// stores count as touches.
constexpr uint64_t LogBytes(uint64_t size) { return size / 4 + (8 << 20); }
constexpr uint64_t TouchBytes(uint64_t size) { return size + (64 << 20); }

// Holds the lock of one page at a time.
class PageLock {
 public:
  PageLock() = default;
  PageLock(const PageLock&) = delete;
  PageLock& operator=(const PageLock&) = delete;
  ~PageLock() { Release(); }

  void MoveTo(std::atomic<bool>& locked) {
    Release();
    while (locked.exchange(true, std::memory_order_acquire)) {
      for (int spins = 0; locked.load(std::memory_order_relaxed); ++spins) {
        if (spins > kSpinsBeforeYield) std::this_thread::yield();
      }
    }
    held_ = &locked;
  }

 private:
  static constexpr int kSpinsBeforeYield = 1000;

  void Release() {
    if (held_ != nullptr) held_->store(false, std::memory_order_release);
  }

  std::atomic<bool>* held_ = nullptr;
};

}  // namespace

BufferHistory::BufferHistory(uint64_t size, uint32_t workers, Arena& arena)
    : size_(size),
      workers_(workers),
      accounts_(arena.New<std::atomic<Account*>>(workers)),
      written_(size),
      lines_(size) {}

void BufferHistory::Record(const AccessRecord& event, const Pattern& pattern,
                           const ThreadOrder* order, const Writer& writer) {
  Account& account = AccountOf(writer);
  if (state_.load(std::memory_order_acquire) != State::kByLine) {
    if (MayLog(event)) {
      // A read or update that comes too late for another worker's move is lost.
      if (!IsStore(event.mode())) {
        if (account.log.full()) {
          dropped_.store(true, std::memory_order_relaxed);
        } else {
          account.log.Append(event, pattern, writer.arena);
        }
        return;
      }
      if (LogWrite(event, pattern, account, writer.arena)) return;
    }
    MoveLogs({nullptr, writer.conflicts, writer.arena, account.budget});
  }
  RecordByLine(event, pattern,
               {order, writer.conflicts, writer.arena, account.budget});
}

BufferHistory::Account& BufferHistory::AccountOf(const Writer& writer) {
  return *GetOrMake(accounts_[writer.worker], [&] {
    return new (writer.arena.Allocate(sizeof(Account)))
        Account{AccessLog(LogBytes(size_) / workers_),
                static_cast<int64_t>(TouchBytes(size_) / workers_)};
  });
}

bool BufferHistory::MayLog(const AccessRecord& event) {
  if (event.observes()) return false;
  if (event.mode() == Mode::kAtomicUpdate) {
    const Manner manner = event.manner();
    uint8_t size = update_size_.load(std::memory_order_relaxed);
    if (size == 0 && update_size_.compare_exchange_strong(size, manner.size)) {
      size = manner.size;
    }
    if (!manner.IsAtomicWith({.size = size}, Reach::kDevice)) return false;
  }
  const State wanted = IsStore(event.mode())  ? State::kLoggingWrites
                       : Writes(event.mode()) ? State::kLoggingUpdates
                                              : State::kLoggingReads;
  State state = state_.load(std::memory_order_relaxed);
  return (state == State::kUntouched &&
          state_.compare_exchange_strong(state, wanted)) ||
         state == wanted;
}

void BufferHistory::MoveLogs(const Recording& recording) {
  const std::lock_guard lock(moving_);
  if (state_ == State::kByLine) return;
  state_ = State::kMovingLogs;
  if (dropped_) {
    NoteUnchecked(
        "races with some of a kernel's reads and atomics of a buffer, because "
        "there were too many to log");
  }
  for (uint32_t worker = 0; worker < workers_; ++worker) {
    const Account* account = accounts_[worker];
    if (account == nullptr) continue;
    account->log.ForEach(
        [&](const AccessRecord& event, const Pattern& pattern) {
          RecordByLine(event, pattern, recording);
        });
  }
  state_ = State::kByLine;
}

template <typename Line, typename Visit>
void BufferHistory::Walk(PageTable<Page<Line>>& table, const Pattern& pattern,
                         Arena& arena, Visit visit) {
  PageLock lock;
  uint64_t index = UINT64_MAX;
  Page<Line>* page = nullptr;
  pattern.ForEachTouch([&](uint64_t line, LineMask mask, Owners owners) {
    if (line / kPageLines != index) {
      index = line / kPageLines;
      page = GetOrMake(table.At(index, arena),
                       [&] { return arena.New<Page<Line>>(); });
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
  Walk(lines_, pattern, arena,
       [&](Page<LineHistory>& page, uint64_t line, LineMask mask,
           Owners owners) {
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

[[gnu::flatten]] bool BufferHistory::LogWrite(const AccessRecord& event,
                                              const Pattern& pattern,
                                              Account& account, Arena& arena) {
  if (account.budget <= 0) return false;
  // Whoever finds these bytes marked must find the entry too, so it comes
  // first.
  account.budget -= account.log.Append(event, pattern, arena);
  LineMask again = 0;
  Walk(written_, pattern, arena,
       [&](Page<LineMask>& page, uint64_t line, LineMask mask,
           Owners /*owners*/) {
         LineMask& written = page.lines[line % kPageLines];
         const LineMask before = page.Claim(line) ? 0 : written;
         again |= before & mask;
         written = before | mask;
       });
  if (again == 0 && state_ == State::kLoggingWrites) return true;
  // It goes by line instead, and must not crowd out what it may race with.
  account.log.RemoveNewest();
  return false;
}

[[gnu::flatten]] void BufferHistory::RecordByLine(const AccessRecord& event,
                                                  const Pattern& pattern,
                                                  const Recording& recording) {
  Walk(lines_, pattern, recording.arena,
       [&](Page<LineHistory>& page, uint64_t line, LineMask mask,
           Owners owners) {
         LineHistory* history = &page.lines[line % kPageLines];
         if (page.Claim(line)) {
           new (history) LineHistory({mask, event, owners});
         } else {
           history->Record(line, mask, event, owners, recording);
         }
       });
}

}  // namespace mgpu::sim::kernel

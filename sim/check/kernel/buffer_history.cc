#include "sim/check/kernel/buffer_history.h"

#include <new>
#include <thread>

namespace mgpu::sim::kernel {
namespace {

// A buffer's pages take half its size. With these its history stays below twice
// its size, plus a constant that lets small buffers be exact.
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
      pages_(size) {}

void BufferHistory::Record(const Event& event, const Pattern& pattern,
                           const ThreadOrder& order, const Writer& writer) {
  Account& account = AccountOf(writer);
  if (state_.load(std::memory_order_acquire) != State::kByLine) {
    if (MayLog(event)) {
      // An entry that comes too late for another worker's move is forgotten.
      if (!account.log.full()) account.log.Append(event, pattern, writer.arena);
      return;
    }
    MoveLogs({nullptr, writer.conflicts, writer.arena, account.budget});
  }
  RecordByLine(event, pattern,
               {&order, writer.conflicts, writer.arena, account.budget});
}

BufferHistory::Account& BufferHistory::AccountOf(const Writer& writer) {
  return *GetOrMake(accounts_[writer.worker], [&] {
    return new (writer.arena.Allocate(sizeof(Account)))
        Account{AccessLog(LogBytes(size_) / workers_),
                static_cast<int64_t>(TouchBytes(size_) / workers_)};
  });
}

bool BufferHistory::MayLog(const Event& event) {
  if (event.observes || IsStore(event.mode)) return false;
  const State wanted =
      Writes(event.mode) ? State::kLoggingUpdates : State::kLoggingReads;
  State state = state_.load(std::memory_order_relaxed);
  return (state == State::kUntouched &&
          state_.compare_exchange_strong(state, wanted)) ||
         state == wanted;
}

void BufferHistory::MoveLogs(const Recording& recording) {
  const std::lock_guard lock(moving_);
  if (state_ == State::kByLine) return;
  state_ = State::kMovingLogs;
  for (uint32_t worker = 0; worker < workers_; ++worker) {
    const Account* account = accounts_[worker];
    if (account == nullptr) continue;
    account->log.ForEach([&](const Event& event, const Pattern& pattern) {
      RecordByLine(event, pattern, recording);
    });
  }
  state_ = State::kByLine;
}

void BufferHistory::RecordByLine(const Event& event, const Pattern& pattern,
                                 const Recording& recording) {
  PageLock lock;
  uint64_t index = UINT64_MAX;
  Page* page = nullptr;
  pattern.ForEachTouch([&](uint64_t line, LineMask mask, Owners owners) {
    if (line / kPageLines != index) {
      index = line / kPageLines;
      page = GetOrMake(pages_.At(index, recording.arena),
                       [&] { return recording.arena.New<Page>(); });
      if (workers_ > 1) lock.MoveTo(page->locked);
    }
    page->lines[line % kPageLines].Record(line, {mask, event, owners},
                                          recording);
  });
}

}  // namespace mgpu::sim::kernel

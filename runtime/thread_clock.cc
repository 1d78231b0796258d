#include "runtime/thread_clock.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <thread>
#include <utility>

#include "runtime/last_writes.h"

namespace mgpu {
namespace {

enum class Following { kNotYet, kYes, kNeverAgain };
constinit std::atomic<Following> following = Following::kNotYet;

// Objects that hash alike share a clock. That adds order, and invents no race.
struct SharedClock {
  std::atomic<bool> is_used;
  std::atomic<bool> is_locked;
  ThreadClock clock;
};
constexpr int kHashBits = 14;
constinit std::array<SharedClock, 1 << kHashBits> shared_clocks;

SharedClock& ClockOf(const void* object) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  return shared_clocks[reinterpret_cast<uintptr_t>(object) * kGoldenRatio >>
                       (64 - kHashBits)];
}

// A spin lock, since the program's hooks hear of every mutex.
void JoinUnderLock(SharedClock& shared, ThreadClock& to,
                   const ThreadClock& from) {
  static constinit thread_local std::atomic<bool> is_joining = false;
  if (is_joining.exchange(true)) {
    UnfollowHostThreads();  // A signal handler, whose edge is lost.
    return;
  }
  while (shared.is_locked.exchange(true, std::memory_order_acquire)) {
    std::this_thread::yield();
  }
  to.Join(from);
  shared.is_locked.store(false, std::memory_order_release);
  is_joining = false;
}

// The clocks that writes were made with, by their marks. A slot that is used
// again keeps its old clock too.
constinit std::array<SharedClock, 1 << 12> clocks_of_writes;
constinit std::atomic<uint32_t> last_mark = 0;

SharedClock& ClockOfWrites(uint32_t mark) {
  return clocks_of_writes[mark % clocks_of_writes.size()];
}

struct Thread {
  ThreadClock clock;
  ThreadClock marked;  // What its latest write's `mark` stands for.
  uint32_t mark = 0;
  uint32_t followed_mark = 0;
  // A read is told before it happens, and a write may come in between. So it is
  // looked up once more when the thread is next heard of.
  const void* latest_read = nullptr;
};

// Inlined, it would ask the loader for the address again at each use.
[[gnu::noinline]] Thread& ThisThread() {
  static constinit thread_local Thread thread;
  return thread;
}

void FollowWriteTo(const void* address, Thread& thread) {
  const uint32_t mark = MarkOfLastWrite(address);
  if (mark == 0 || std::exchange(thread.followed_mark, mark) == mark) return;
  JoinUnderLock(ClockOfWrites(mark), thread.clock, ClockOfWrites(mark).clock);
}

ThreadClock& ClockAfterLatestRead(Thread& thread) {
  if (const void* read = std::exchange(thread.latest_read, nullptr);
      read != nullptr && HostThreadsAreFollowed()) {
    FollowWriteTo(read, thread);
  }
  return thread.clock;
}

}  // namespace

void ThreadClock::SlideTo(uint64_t operation) {
  if (operation <= newest_) return;
  calls_ <<= operation - newest_;
  ends_ <<= operation - newest_;
  newest_ = operation;
}

void ThreadClock::AddCall(uint64_t operation) {
  SlideTo(operation);
  calls_.set(newest_ - operation);
}

void ThreadClock::AddEnd(uint64_t operation) {
  AddCall(operation);
  ends_.set(newest_ - operation);
}

void ThreadClock::Join(const ThreadClock& other) {
  SlideTo(other.newest_);
  calls_ |= other.calls_ << (newest_ - other.newest_);
  ends_ |= other.ends_ << (newest_ - other.newest_);
}

ThreadClock ThreadClock::KnownTo(const ThreadClock& caller) const {
  ThreadClock known = *this;
  known.SlideTo(caller.newest_);
  const Bits calls = caller.calls_ << (known.newest_ - caller.newest_);
  known.calls_ &= calls;
  known.ends_ &= calls;
  return known;
}

ThreadClock& ThisThreadsClock() { return ClockAfterLatestRead(ThisThread()); }

void SwitchHostTask() { ThisThread() = {}; }

void FollowHostThreads() {
  Following not_yet = Following::kNotYet;
  if (following.compare_exchange_strong(not_yet, Following::kYes)) {
    // A lock whose holder is not in the child would never be released.
    pthread_atfork(nullptr, nullptr, UnfollowHostThreads);
  }
}

void UnfollowHostThreads() { following = Following::kNeverAgain; }

bool HostThreadsAreFollowed() { return following == Following::kYes; }

bool HostThreadsWereUnfollowed() { return following == Following::kNeverAgain; }

void HostRelease(const void* object) {
  if (ThisThreadsClock().empty() || !HostThreadsAreFollowed()) return;
  SharedClock& shared = ClockOf(object);
  shared.is_used = true;
  JoinUnderLock(shared, shared.clock, ThisThreadsClock());
}

void HostAcquire(const void* object) {
  SharedClock& shared = ClockOf(object);
  if (!shared.is_used || !HostThreadsAreFollowed()) return;
  JoinUnderLock(shared, ThisThreadsClock(), shared.clock);
}

void NoteHostAccess(const void* address, bool is_write) {
  if (!HostThreadsAreFollowed()) return;
  Thread& self = ThisThread();
  const ThreadClock& clock = ClockAfterLatestRead(self);
  if (!is_write) {
    FollowWriteTo(address, self);
    self.latest_read = address;
    return;
  }
  if (clock.empty()) return;
  if (clock != self.marked) {
    self.marked = clock;
    self.followed_mark = self.mark = ++last_mark;
    SharedClock& shared = ClockOfWrites(self.mark);
    JoinUnderLock(shared, shared.clock, clock);
  }
  if (!MarkLastWrite(address, self.mark)) UnfollowHostThreads();
}

}  // namespace mgpu

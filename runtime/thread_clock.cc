#include "runtime/thread_clock.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <thread>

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

ThreadClock& ThisThreadsClock() {
  static constinit thread_local ThreadClock clock;
  return clock;
}

void FollowHostThreads() {
  Following not_yet = Following::kNotYet;
  if (following.compare_exchange_strong(not_yet, Following::kYes)) {
    // A lock whose holder is not in the child would never be released.
    pthread_atfork(nullptr, nullptr, UnfollowHostThreads);
  }
}

void UnfollowHostThreads() { following = Following::kNeverAgain; }

bool HostThreadsAreFollowed() { return following == Following::kYes; }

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

}  // namespace mgpu

// What each of the host's threads knows of the latest operations, and how
// synchronization passes that on.

#ifndef MGPU_RUNTIME_THREAD_CLOCK_H_
#define MGPU_RUNTIME_THREAD_CLOCK_H_

#include <bitset>
#include <cstdint>

namespace mgpu {

// A vector clock with two bits for each of the latest `kWindow` operations,
// which are numbered in the order of their calls. So it has one size, however
// many threads, tasks and streams come and go.
class ThreadClock {
 public:
  static constexpr uint64_t kWindow = 1024;

  void AddCall(uint64_t operation);
  void AddEnd(uint64_t operation);
  void Join(const ThreadClock& other);
  // Keeps only the operations whose calls `caller` follows.
  ThreadClock KnownTo(const ThreadClock& caller) const;

  // Whether the call that queued it, or its end, happens before this moment.
  bool FollowsCall(uint64_t operation) const { return Has(calls_, operation); }
  bool FollowsEnd(uint64_t operation) const { return Has(ends_, operation); }

  bool empty() const { return newest_ == 0; }
  bool operator==(const ThreadClock&) const = default;

 private:
  using Bits = std::bitset<kWindow>;  // Bit i is for operation `newest_ - i`.

  bool Has(const Bits& bits, uint64_t operation) const {
    return newest_ - operation < kWindow && bits[newest_ - operation];
  }
  void SlideTo(uint64_t operation);

  uint64_t newest_ = 0;
  Bits calls_;
  Bits ends_;
};

ThreadClock& ThisThreadsClock();

// As `MgpuHostSync` describes them. All are thread-safe, and the last two are
// fit for a signal handler.
void FollowHostThreads();
void UnfollowHostThreads();
bool HostThreadsAreFollowed();
bool HostThreadsWereUnfollowed();
void SwitchHostTask();
void HostRelease(const void* object);
void HostAcquire(const void* object);

// The calling thread is about to read or write the word at `address`. Any word
// may be a flag, so a read follows the write whose value it gets. That adds
// nothing where the threads synchronize in another way.
void NoteHostAccess(const void* address, bool is_write);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_THREAD_CLOCK_H_

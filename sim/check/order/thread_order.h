// Finds operations that only the luck of the host's threads has ordered.

#ifndef MGPU_SIM_CHECK_ORDER_THREAD_ORDER_H_
#define MGPU_SIM_CHECK_ORDER_THREAD_ORDER_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <thread>
#include <unordered_map>
#include <vector>

#include "runtime/finding.h"
#include "runtime/thread_clock.h"
#include "sim/check/order/access.h"
#include "sim/check/order/stream_clock.h"
#include "sim/stream/observer.h"

namespace mgpu::sim::order {

// `OrderChecker` puts all calls in one line, as they arrived, which is right
// for any program. Where all of a program's synchronization is seen, this takes
// a second look at the pairs that the line ordered, with a clock for each
// thread:
//
// - A stream, an event or a wait covers only the work whose call happens before
//   its own. With other luck, the rest would have come later.
// - On two streams they race unless one's end happens before the other.
// - On one stream they cannot overlap, so threads may share an accumulator or a
//   kernel's scratch space. But if their calls are unordered, and one reads
//   what the other writes without both updating it, the result depends on which
//   call won.
// - The host's first accesses to a buffer after each call count as operations.
//
// It does not follow flags, so work that uses one counts as ordering all
// earlier work. A counter is no flag. Until threads are followed it does
// nothing. Not thread-safe.
class ThreadOrder {
 public:
  ThreadOrder(const Chains& chains, FindingSink& findings)
      : chains_(chains), findings_(findings) {}

  // As the hooks of `Observer`, each on the thread that makes the call.
  void DestroyStream(StreamId stream) { streams_.erase(stream); }
  void DestroyEvent(EventId event) { events_.erase(event); }
  void Record(EventId event, StreamId stream);
  void Wait(StreamId stream, WaitScope scope);
  void Queue(OperationId operation, StreamId stream);
  void BeginHostWait(uint64_t wait, WaitScope scope);
  void EndHostWait(uint64_t wait);
  void Free(const Buffer& buffer);

  // The accesses of this operation come in several pieces.
  void NoteSplit(OperationId operation);
  // An operation has made these accesses, which are checked next.
  void NoteFlags(const Footprint& footprint);
  // An operation has made `access`, which may have raced in the one line.
  void Check(const std::shared_ptr<const BufferAccess>& access, bool has_raced);
  // The calling thread is about to make `access`.
  void CheckHost(const std::shared_ptr<const BufferAccess>& access);
  // The offsets around `offset` at which `CheckHost` would do nothing for the
  // calling thread, until more work runs. May be empty.
  ByteRange QuietAround(const Buffer& buffer, uint64_t offset) const;

 private:
  struct Queued {
    uint64_t number = 0;  // In the clocks.
    OperationId id = 0;   // 0 for an access of the host.
    ThreadClock caller;   // At the call.
    ThreadClock start;    // All that happens before the operation.
    bool is_split = false;
  };
  struct Numbered {
    uint64_t number = 0;
    std::shared_ptr<const BufferAccess> access;
  };

  void NoteIfThreadsTakeTurns();
  uint64_t Add(OperationId operation, const ThreadClock& start);
  ThreadClock& StreamAfterCall(StreamId stream);
  ThreadClock ClockOf(WaitScope scope) const;
  const Queued* Find(uint64_t number) const;
  Queued* FindOperation(OperationId operation);
  std::vector<Touch> UnawaitedByThisThread(const Buffer* buffer) const;
  void KeepHostAccess(const Touch& host);
  bool ReportIfRace(const Numbered& a, const Numbered& b, bool has_raced);

  const Chains& chains_;
  FindingSink& findings_;
  std::unordered_map<StreamId, ThreadClock> streams_;
  std::unordered_map<EventId, ThreadClock> events_;
  std::unordered_map<uint64_t, ThreadClock> host_waits_;
  ThreadClock all_work_;
  std::optional<std::thread::id> last_caller_;  // While they are not followed.
  std::deque<Queued> window_;  // Consecutive operations, up to the latest.
  // Their accesses, and some of operations that have left the window.
  std::unordered_map<const Buffer*, std::vector<Numbered>> accesses_;
  uint64_t last_number_ = 0;
  // How many of the host's accesses were kept since the latest operation.
  std::unordered_map<const Buffer*, int> kept_;
};

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_THREAD_ORDER_H_

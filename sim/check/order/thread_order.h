// Finds operations that only the luck of the host's threads has ordered.

#ifndef MGPU_SIM_CHECK_ORDER_THREAD_ORDER_H_
#define MGPU_SIM_CHECK_ORDER_THREAD_ORDER_H_

#include <cstdint>
#include <deque>
#include <memory>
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
// - On two streams they race unless one's end happens before the other.
// - On one stream they cannot overlap, so threads may share an accumulator or a
//   kernel's scratch space. But if their calls are unordered, and one only
//   reads what the other only writes, then its result depends on which call
//   won.
//
// It does not follow flags, so work that uses an atomic counts as ordering all
// earlier work. Until threads are followed it does nothing. Not thread-safe.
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

  // An operation has made `access`.
  void Check(const std::shared_ptr<const BufferAccess>& access);
  // The calling thread is about to make `access`.
  void CheckHost(const std::shared_ptr<const BufferAccess>& access);
  // The offsets around `offset` at which `CheckHost` would find nothing for the
  // calling thread, until more work runs. May be empty.
  ByteRange QuietAround(const Buffer& buffer, uint64_t offset) const;

 private:
  struct Queued {
    OperationId id = 0;
    ThreadClock caller;  // At the call.
    ThreadClock start;   // All that happens before the operation.
  };

  ThreadClock& StreamAfterCall(StreamId stream);
  ThreadClock ClockOf(WaitScope scope) const;
  const Queued* Find(const BufferAccess& access) const;
  std::vector<Touch> UnawaitedByThisThread(const Buffer* buffer) const;
  bool ReportIfRace(const std::shared_ptr<const BufferAccess>& a,
                    const std::shared_ptr<const BufferAccess>& b);

  const Chains& chains_;
  FindingSink& findings_;
  std::unordered_map<StreamId, ThreadClock> streams_;
  std::unordered_map<EventId, ThreadClock> events_;
  std::unordered_map<uint64_t, ThreadClock> host_waits_;
  ThreadClock all_work_;
  std::deque<Queued> window_;  // Consecutive operations, up to the latest.
  // Their accesses, and some of operations that have left the window.
  std::unordered_map<const Buffer*,
                     std::vector<std::shared_ptr<const BufferAccess>>>
      accesses_;
};

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_THREAD_ORDER_H_

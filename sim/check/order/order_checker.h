// Finds races between operations, and between an operation and the host.

#ifndef MGPU_SIM_CHECK_ORDER_ORDER_CHECKER_H_
#define MGPU_SIM_CHECK_ORDER_ORDER_CHECKER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <tuple>

#include "runtime/backend.h"
#include "sim/check/kernel/kernel_checker.h"
#include "sim/check/order/access.h"
#include "sim/check/order/flag_scopes.h"
#include "sim/check/order/history.h"
#include "sim/check/order/listener.h"
#include "sim/check/order/race_reporter.h"
#include "sim/check/order/stream_clock.h"
#include "sim/check/order/stream_graph.h"
#include "sim/check/order/thread_order.h"
#include "sim/check/order/uninitialized_reads.h"
#include "sim/check/shadow/footprint.h"
#include "sim/stream/observer.h"

namespace mgpu::sim::order {

// A happens-before race detector. An operation gets a vector clock as it starts
// (`StreamGraph`). Its accesses are those that it lists, or for a kernel those
// that a `KernelChecker` of its own collects. Each is looked up in the shadow
// memory (`History`): an earlier, conflicting access that does not happen
// before it is a race (`RaceReporter`). So a race is found at the second of its
// accesses, whichever that is. It also reports `uninitialized-read` in device
// memory, and `unawaited-work`. Not thread-safe.
//
// A flag is a byte that kernels access atomically or as volatile. Flags cut a
// kernel into segments, and the segment that releases a flag happens before
// whoever reads it. Where the host's accesses go unseen, it is taken to read
// each flag as soon as it is released, and to have written each flag just
// before a kernel reads it. This can hide races.
class OrderChecker : public Observer {
 public:
  explicit OrderChecker(const BackendContext& context);

  // There is one at a time. It must stay for as long as hooks are called.
  void SetListener(Listener& listener) { listener_ = &listener; }

  void OnStreamCreated(StreamId stream, int device) override {
    graph_.CreateStream(stream, device);
  }
  void OnStreamDestroyed(StreamId stream) override {
    graph_.DestroyStream(stream);
    threads_.DestroyStream(stream);
  }
  void OnEventDestroyed(EventId event) override {
    graph_.DestroyEvent(event);
    threads_.DestroyEvent(event);
  }
  void OnRecord(EventId event, StreamId stream) override {
    graph_.Record(event, stream);
    threads_.Record(event, stream);
  }
  void OnStreamWait(StreamId stream, WaitScope scope) override {
    graph_.Wait(stream, scope);
    threads_.Wait(stream, scope);
  }
  void OnHostWaitBegin(uint64_t wait, WaitScope scope) override {
    graph_.BeginHostWait(wait, scope);
    threads_.BeginHostWait(wait, scope);
  }
  void OnHostWaitEnd(uint64_t wait) override;
  void OnFreed(Buffer& buffer) override { threads_.Free(buffer); }
  void OnQueued(const Operation& operation) override;
  LaunchObserver* OnStart(const Operation& operation) override;
  void OnPause(const Operation& operation) override;
  void OnFinish(const Operation& operation) override;
  void OnIdle() override;
  void OnExit() override;

  UninitializedReads& uninitialized() { return uninitialized_; }

  // The host is about to touch `range`, from the code before `return_address`.
  void AddHostAccess(const MemoryRange& range, bool is_write,
                     const void* return_address);
  // The host turns out to have written `changed`, of the source of `copy`.
  void ReportChangedSource(std::shared_ptr<const TrackedOperation> copy,
                           const BufferFootprint& changed);
  // The host reads pageable memory that `copy` wrote, and only the driver has
  // waited for that.
  void ReportEarlyRead(std::shared_ptr<const TrackedOperation> copy,
                       ByteRange addresses, const void* return_address);

  const Chains& chains() const { return chains_; }
  const History& history() const { return history_; }
  const ThreadOrder& threads() const { return threads_; }
  bool has_unfinished_work() const { return !unfinished_.empty(); }

 private:
  using OperationPtr = std::shared_ptr<TrackedOperation>;

  struct Unfinished {
    const Operation* operation = nullptr;
    OperationPtr tracked;
    StreamGraph::Point point;
  };

  void CheckPausedKernel();
  void CheckAccesses(OperationId id, Footprint footprint);
  void CheckSegment(const OperationPtr& running, Footprint footprint);
  bool SeesHost(const Buffer& buffer) const;
  void Acquire(TrackedOperation& operation, const BufferFootprint& footprint);
  bool HostTakesRelease(const BufferAccess& access) const;
  bool FindRaces(const std::shared_ptr<const BufferAccess>& access);
  void CheckScopes(const OperationPtr& running, const BufferFootprint& part);
  void CheckDevice(const std::shared_ptr<const BufferAccess>& access);
  void LogHostAccess(const BufferAccess& access, Use use);
  void CloseHostLog();
  void Settle();

  FindingSink& findings_;
  const bool is_instrumented_;
  Listener nobody_;
  Listener* listener_ = &nobody_;
  OperationId last_queued_ = 0;
  bool is_ending_wait_ = false;
  Chains chains_;
  StreamGraph graph_{chains_};
  History history_{chains_};
  RaceReporter races_;
  FlagScopes flag_scopes_{chains_, history_, findings_};
  ThreadOrder threads_{chains_, findings_};
  UninitializedReads uninitialized_;
  std::map<OperationId, Unfinished> unfinished_;
  std::map<OperationId, KernelChecker> kernels_;  // Those that are running.
  // The kernel that ran last, if it has paused with accesses unchecked.
  std::optional<OperationId> paused_;
  // What the host touched since work was last queued or run, while some was
  // unfinished: one access for each place in its code, buffer and use.
  std::map<std::tuple<const void*, const Buffer*, Use>, BufferAccess> host_log_;
};

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_ORDER_CHECKER_H_

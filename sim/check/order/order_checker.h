// Finds races between operations, and between an operation and the host.

#ifndef MGPU_SIM_CHECK_ORDER_ORDER_CHECKER_H_
#define MGPU_SIM_CHECK_ORDER_ORDER_CHECKER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <tuple>

#include "runtime/backend.h"
#include "sim/check/order/access.h"
#include "sim/check/order/history.h"
#include "sim/check/order/race_reporter.h"
#include "sim/check/order/stream_clock.h"
#include "sim/check/order/stream_graph.h"
#include "sim/check/order/uninitialized_reads.h"
#include "sim/check/shadow/footprint.h"
#include "sim/stream/observer.h"

namespace mgpu::sim::order {

// Each access is compared with those that happened earlier and are not before
// it. So a race is found when the second of its accesses happens, whichever
// that is. It also reports `uninitialized-read` in device memory, and
// `unawaited-work`. Not thread-safe.
//
// A flag is a byte that kernels access atomically or as volatile. Whoever reads
// a released flag comes after the stretch of the kernel that released it. Where
// the host's accesses go unseen, it is taken to read each flag as soon as it is
// released, and to have written each flag just before a kernel reads it.
class OrderChecker {
 public:
  using OperationPtr = std::shared_ptr<TrackedOperation>;

  explicit OrderChecker(const BackendContext& context);

  // For everything about streams and events but the next two.
  StreamGraph& graph() { return graph_; }
  const OperationPtr& Queue(const OperationInfo& operation);
  void EndHostWait(uint64_t wait);

  const OperationPtr& Start(OperationId id);
  const TrackedOperation& Running(OperationId id) const {
    return *unfinished_.at(id).operation;
  }
  // Takes what a running operation touched since the last call, while no other
  // ran.
  void Add(OperationId id, Footprint footprint);
  OperationPtr Finish(OperationId id);

  // What a copy, fill or free touches in its turn, as far as it can race.
  Footprint FootprintOf(const OperationInfo& operation) const;

  // The host is about to touch `range`, from the code before `return_address`.
  void AddHostAccess(const MemoryRange& range, bool is_write,
                     const void* return_address);
  // The host turns out to have written `changed`, of the source of `copy`.
  void ReportChangedSource(std::shared_ptr<const TrackedOperation> copy,
                           const BufferFootprint& changed);

  // The process is ending.
  void Exit();

  Chains& chains() { return chains_; }
  const History& history() const { return history_; }
  bool has_unfinished_work() const { return !unfinished_.empty(); }

 private:
  struct Unfinished {
    const OperationInfo* info = nullptr;
    OperationPtr operation;
    StreamGraph::Point point;
  };

  void AddStretch(const OperationPtr& running, Footprint footprint);
  bool SeesHost(const Buffer& buffer) const;
  void Acquire(TrackedOperation& operation, const BufferFootprint& footprint);
  bool HostTakesRelease(const BufferAccess& access) const;
  void FindRaces(const std::shared_ptr<const BufferAccess>& access);
  void LogHostAccess(const BufferAccess& access, Use use);
  void CloseHostLog();
  void Settle();

  FindingSink& findings_;
  const bool pageable_copies_take_turns_;
  const bool is_instrumented_;
  OperationId last_queued_ = 0;
  Chains chains_;
  StreamGraph graph_{chains_};
  History history_{chains_};
  RaceReporter races_;
  UninitializedReads uninitialized_;
  std::map<OperationId, Unfinished> unfinished_;
  // What the host touched since work was last queued or run, while some was
  // unfinished: one access for each place in its code, buffer and use.
  std::map<std::tuple<const void*, const Buffer*, Use>, BufferAccess> host_log_;
};

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_ORDER_CHECKER_H_

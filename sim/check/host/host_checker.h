// Brings the host's accesses to the checker of order.

#ifndef MGPU_SIM_CHECK_HOST_HOST_CHECKER_H_
#define MGPU_SIM_CHECK_HOST_HOST_CHECKER_H_

#include <atomic>
#include <cstdint>
#include <map>

#include "runtime/backend.h"
#include "sim/check/host/faulting_access.h"
#include "sim/check/host/shared_memory_guards.h"
#include "sim/check/host/signals.h"
#include "sim/check/host/source_snapshots.h"
#include "sim/check/host/stray_accesses.h"
#include "sim/check/order/order_checker.h"
#include "sim/stream/observer.h"

namespace mgpu::sim::host {

// They come from three sources: instrumented code, faults on host-shared
// memory, and changes to the sources of copies. docs/host-accesses.md says what
// each can see. All methods but `OnHostAccess` need the simulator's lock.
class HostChecker final : private FaultHandler {
 public:
  HostChecker(order::OrderChecker& order, Simulation& simulation,
              FindingSink& findings);
  ~HostChecker() { RemoveFaultHandler(*this); }

  // As the hooks of `Observer`. Where `OrderChecker` has a method for the same
  // hook, that one comes first.
  void OnAllocated(Buffer& buffer);
  void OnFreed(const Buffer& buffer);
  void OnQueued(const order::OrderChecker::OperationPtr& operation,
                const OperationInfo& info);
  void OnStart(const order::TrackedOperation& operation,
               const OperationInfo& info);
  void OnFinish(const order::TrackedOperation& operation);
  void OnIdle();
  void OnHostAccess(const HostAccess& access);
  void OnExitBegin();
  // A running kernel is about to release a flag that the host can read, which
  // may end any race. Any of the kernel's threads may call it.
  void BeforeReleaseToHost() { guards_.OpenAll(); }

  // Comes before `OrderChecker::Add`.
  void OnTouches(const order::TrackedOperation& operation,
                 const Footprint& footprint);
  // Calls `OrderChecker::EndHostWait`.
  void EndHostWait(uint64_t wait);

 private:
  bool Owns(uintptr_t address) override { return strays_.Owns(address); }
  bool OnFault(uintptr_t address, const ucontext_t& context) override;
  bool Guards(uintptr_t page) override;

  void Check(const HostAccess& access);
  ByteRange QuietAround(uintptr_t address) const;

  order::OrderChecker& order_;
  Simulation& simulation_;
  StrayAccesses strays_;
  SharedMemoryGuards guards_{order_.history()};
  SourceSnapshots snapshots_{order_};
  std::map<uintptr_t, Buffer*> visible_;  // Live buffers, by address.
  ByteRange pageable_;  // Holds all that unawaited copies use in their turn.
  bool is_ending_wait_ = false;
  // 0 while no access can race. Otherwise it changes whenever one might where
  // none could before.
  std::atomic<uint64_t> generation_ = 0;
};

}  // namespace mgpu::sim::host

#endif  // MGPU_SIM_CHECK_HOST_HOST_CHECKER_H_

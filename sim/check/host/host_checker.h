// Brings the host's accesses to the checker of order.

#ifndef MGPU_SIM_CHECK_HOST_HOST_CHECKER_H_
#define MGPU_SIM_CHECK_HOST_HOST_CHECKER_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <thread>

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

  // Comes before `OrderChecker::Add`.
  void OnTouches(const Footprint& footprint);
  // Calls `OrderChecker::EndHostWait`.
  void EndHostWait(uint64_t wait);

 private:
  bool Owns(uintptr_t address) override { return strays_.Owns(address); }
  bool OnFault(uintptr_t address, ucontext_t& context) override;
  void OnStep() override;
  bool Guards(uintptr_t page) override;

  // Returns false if `address` is in no live host-shared buffer.
  bool LetThrough(uintptr_t address, ucontext_t& context, bool checks);
  void RunString(const StringChunk& chunk, const void* return_address,
                 ucontext_t& context, bool checks);
  void Check(const HostAccess& access);
  ByteRange QuietAround(uintptr_t address) const;
  void NoteThread();

  order::OrderChecker& order_;
  Simulation& simulation_;
  StrayAccesses strays_;
  SharedMemoryGuards guards_{order_};
  SourceSnapshots snapshots_{order_};
  std::map<uintptr_t, Buffer*> visible_;  // Live buffers, by address.
  ByteRange pageable_;  // Holds all that unawaited copies use in their turn.
  std::optional<std::thread::id> thread_;
  bool is_ending_wait_ = false;
  // 0 while no access can race. Otherwise it changes whenever one might where
  // none could before.
  std::atomic<uint64_t> generation_ = 0;
};

}  // namespace mgpu::sim::host

#endif  // MGPU_SIM_CHECK_HOST_HOST_CHECKER_H_

// Finds the host's accesses, and passes them to the order checker.

#ifndef MGPU_SIM_CHECK_HOST_HOST_CHECKER_H_
#define MGPU_SIM_CHECK_HOST_HOST_CHECKER_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>

#include "runtime/backend.h"
#include "sim/check/host/pageable_downloads.h"
#include "sim/check/host/shared_memory_guards.h"
#include "sim/check/host/signals.h"
#include "sim/check/host/source_snapshots.h"
#include "sim/check/host/stray_accesses.h"
#include "sim/check/order/listener.h"
#include "sim/check/order/order_checker.h"
#include "sim/stream/observer.h"

namespace mgpu::sim::host {

// They come from three sources: instrumented code, faults on host-shared
// memory, and changes to the sources of copies. docs/reference/host-accesses.md
// says what each can see. All methods but `OnHostAccess` need the simulator's
// lock.
class HostChecker final : private order::Listener, private FaultHandler {
 public:
  // It learns of operations and waits as the listener of `order`.
  HostChecker(order::OrderChecker& order, Simulation& simulation,
              FindingSink& findings);
  ~HostChecker() override { RemoveFaultHandler(*this); }

  // As the hooks of `Observer`.
  void OnAllocated(Buffer& buffer);
  void OnFreed(const Buffer& buffer);
  void OnHostAccess(const HostAccess& access);
  void OnExitBegin();

 private:
  void OnQueued(const std::shared_ptr<order::TrackedOperation>& tracked,
                const Operation& operation) override;
  void OnStart(const order::TrackedOperation& tracked,
               const Operation& operation) override {
    snapshots_.BeforeRun(tracked, operation);
  }
  void OnAccesses(const order::TrackedOperation& tracked,
                  const Footprint& footprint) override;
  void OnFinish(const order::TrackedOperation& tracked) override;
  void OnAwaited(order::Epoch last, bool by_wait) override;
  void OnHostWaited() override { downloads_.OnHostWaited(); }
  void OnIdle() override;
  // The release may end any race.
  void BeforeReleaseToHost() override { guards_.OpenAll(); }

  bool Owns(uintptr_t address) override { return strays_.Owns(address); }
  bool OnFault(const HostAccess& access) override;
  bool Guards(uintptr_t page) override;

  void Check(const HostAccess& access);
  ByteRange QuietAround(uintptr_t address) const;

  order::OrderChecker& order_;
  Simulation& simulation_;
  StrayAccesses strays_;
  SharedMemoryGuards guards_{order_.history()};
  SourceSnapshots snapshots_{order_};
  PageableDownloads downloads_{order_};
  std::map<uintptr_t, Buffer*> visible_;  // Live buffers, by address.
  ByteRange pageable_;  // Spans the pageable memory of unawaited work.
  // 0 while no access can race. Otherwise it changes whenever one might where
  // none could before.
  std::atomic<uint64_t> generation_ = 0;
};

}  // namespace mgpu::sim::host

#endif  // MGPU_SIM_CHECK_HOST_HOST_CHECKER_H_

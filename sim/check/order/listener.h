// What the order checker tells a checker that builds on it.

#ifndef MGPU_SIM_CHECK_ORDER_LISTENER_H_
#define MGPU_SIM_CHECK_ORDER_LISTENER_H_

#include <memory>

#include "sim/check/order/access.h"
#include "sim/check/order/stream_clock.h"
#include "sim/check/shadow/footprint.h"
#include "sim/stream/operation.h"

namespace mgpu::sim::order {

// Hooks that do nothing by default. Each comes when the vector clocks are up to
// date with what it tells.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual void OnQueued(const std::shared_ptr<TrackedOperation>& /*tracked*/,
                        const Operation& /*operation*/) {}
  // Comes before any byte moves.
  virtual void OnStart(const TrackedOperation& /*tracked*/,
                       const Operation& /*operation*/) {}
  // A running operation has made these accesses. They are checked next.
  virtual void OnAccesses(const TrackedOperation& /*tracked*/,
                          const Footprint& /*footprint*/) {}
  virtual void OnFinish(const TrackedOperation& /*tracked*/) {}
  // The chain of `last`, up to and including it, now happens before the host:
  // because a wait of the host ends, or else through a flag.
  virtual void OnAwaited(Epoch /*last*/, bool /*by_wait*/) {}
  // A wait of the host ends, whether or not there was work to wait for.
  virtual void OnHostWaited() {}
  // Host code may run next. All accesses so far have been told.
  virtual void OnIdle() {}
  // A running kernel is about to release a flag that the host can read. Any of
  // the kernel's threads may call it.
  virtual void BeforeReleaseToHost() {}
};

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_LISTENER_H_

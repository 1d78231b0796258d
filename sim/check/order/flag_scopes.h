// Whether the flags that order a running kernel have the fences to do so.

#ifndef MGPU_SIM_CHECK_ORDER_FLAG_SCOPES_H_
#define MGPU_SIM_CHECK_ORDER_FLAG_SCOPES_H_

#include <map>
#include <memory>

#include "runtime/finding.h"
#include "sim/check/order/access.h"
#include "sim/check/order/history.h"
#include "sim/check/order/stream_clock.h"
#include "sim/check/shadow/footprint.h"

namespace mgpu::sim::order {

// A kernel's clock takes in every release that it reads, since its end acquires
// them for the work after it. Its own plain accesses need more: an acquire, and
// on both sides a scope that includes the other. So this takes a second look at
// the pairs that only flags have ordered.
class FlagScopes {
 public:
  FlagScopes(const Chains& chains, const History& history, FindingSink& sink)
      : chains_(chains), history_(history), findings_(sink) {}

  // Comes before `kernel`'s clock takes in the write of a flag by `writer`,
  // which is null for the host.
  void OnFlag(const TrackedOperation& kernel, const BufferAccess* writer);
  void Check(const std::shared_ptr<const BufferAccess>& access);
  void OnFinish(OperationId kernel) { readers_.erase(kernel); }

 private:
  struct Reader {
    StreamClock start;
    Acquired needed = Acquired::kFromSystem;  // For the nearest of its flags.
    // For kernels of other devices, whether a release of theirs reached it.
    std::map<OperationId, bool> reached;
  };

  bool Check(const Reader& reader, const Touch& touch, Use earlier_use);

  const Chains& chains_;
  const History& history_;
  FindingSink& findings_;
  std::map<OperationId, Reader> readers_;
};

// Whether the releases in `part` reach the host and other devices.
bool ReleasesToSystem(const BufferFootprint& part);

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_FLAG_SCOPES_H_

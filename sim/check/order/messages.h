// The words of the findings about order.

#ifndef MGPU_SIM_CHECK_ORDER_MESSAGES_H_
#define MGPU_SIM_CHECK_ORDER_MESSAGES_H_

#include "runtime/finding.h"
#include "sim/check/order/access.h"

namespace mgpu::sim::order {

// The two share bytes. `first` is the operation that was queued first, and
// `second` a later one or the host. `may_spin` says that `first` polls a flag
// or follows a kernel that does, and that `second` is not after that kernel.
Finding RaceFinding(const Touch& first, const Touch& second, bool may_spin);

// `touch` is an operation's write to memory that the host can see.
Finding UnawaitedWorkFinding(const Touch& touch);

// `touch` is a `Use::kUninitializedRead`. For a copy it is only a warning.
Finding UninitializedReadFinding(const Touch& touch);

// Two accesses that only the timing of the host's threads has ordered.
Finding ThreadRaceFinding(const Touch& first, const Touch& second);

// A kernel has touched a buffer of another device.
Finding OtherDeviceFinding(const Touch& touch);

// Atomic accesses of two devices to `bytes`, one of them of too narrow a scope.
Finding DeviceScopeFinding(const Touch& first, const Touch& second,
                           const ByteSet& bytes);

// The host has read a download's pageable result with no wait of its own.
Finding EarlyReadFinding(const Touch& download, const Touch& host);

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_MESSAGES_H_

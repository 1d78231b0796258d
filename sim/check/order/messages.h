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

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_MESSAGES_H_

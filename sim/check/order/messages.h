// The words of the findings about order.

#ifndef MGPU_SIM_CHECK_ORDER_MESSAGES_H_
#define MGPU_SIM_CHECK_ORDER_MESSAGES_H_

#include <vector>

#include "runtime/finding.h"
#include "sim/check/order/access.h"

namespace mgpu::sim::order {

// The two share bytes. `first` is the operation that was queued first, and
// `second` a later one or the host. `may_spin` says that `first` polls a flag
// or follows a kernel that does, and that `second` is not after that kernel.
Finding RaceFinding(const Touch& first, const Touch& second, bool may_spin);

// `touch` is an operation's write to memory that the host can see.
Finding UnawaitedWorkFinding(const Touch& touch);

// An operation has used unwritten `bytes`. A kernel's `notes` tell how.
Finding UnwrittenUseFinding(const TrackedOperation& operation,
                            const Buffer& buffer, const ByteSet& bytes,
                            const std::vector<Note>& notes);
// `bytes` of `buffer` reach the host, though nothing gave them a value.
// `stored` tells how a kernel put them there; without it, this is only a
// warning.
Finding UnwrittenResultFinding(const TrackedOperation& operation,
                               const Buffer& buffer, const ByteSet& bytes,
                               const std::vector<Note>& stored);
// The same, once the host is known to read them.
Finding UnwrittenHostReadFinding(const TrackedOperation& copy,
                                 const Buffer& buffer, const ByteSet& bytes,
                                 const std::vector<Note>& stored);

// Two accesses that only the timing of the host's threads has ordered.
Finding ThreadRaceFinding(const Touch& first, const Touch& second);
// The current call frees the buffer, and only luck put `use` before it.
Finding ThreadFreeFinding(const Touch& use);

// A kernel has touched a buffer of another device.
Finding OtherDeviceFinding(const Touch& touch);

// Atomic accesses of two devices to `bytes`, one of them of too narrow a scope.
Finding DeviceScopeFinding(const Touch& first, const Touch& second,
                           const ByteSet& bytes);

// Only a flag orders the two, and the kernel of `first` released it to its own
// device.
Finding NarrowReleaseFinding(const Touch& first, const Touch& second);

// Only a flag orders the two, and the kernel of `second` has not acquired it.
Finding MissingAcquireFinding(const Touch& first, const Touch& second,
                              bool needs_system_scope);

// The host has read a download's pageable result with no wait of its own.
Finding EarlyReadFinding(const Touch& download, const Touch& host);

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_MESSAGES_H_

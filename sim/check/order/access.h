// Who touched which bytes, and when.

#ifndef MGPU_SIM_CHECK_ORDER_ACCESS_H_
#define MGPU_SIM_CHECK_ORDER_ACCESS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "runtime/call.h"
#include "sim/check/order/stream_clock.h"
#include "sim/check/order/stream_graph.h"
#include "sim/check/shadow/footprint.h"
#include "sim/stream/observer.h"

namespace mgpu::sim::order {

// What the checkers keep of a launch, copy, fill or free, also after it ends.
struct TrackedOperation {
  OperationId id = 0;
  OperationInfo::Kind kind = OperationInfo::Kind::kKernel;
  StreamId stream = 0;
  Call call;
  std::string description;
  std::string kernel_name;
  std::optional<StreamGraph::Recording> latest_wait;  // Of its stream.
  HostTime queued_at = 0;
  bool has_started = false;
  StreamClock clock;  // Once it has started.
};

// What one stretch of an operation, or one place in the host's code, did to one
// buffer. Pageable memory counts as one more buffer, which is null and whose
// offsets are addresses.
struct BufferAccess {
  bool by_host() const { return operation == nullptr; }
  const Buffer* buffer() const { return footprint.buffer.get(); }

  std::shared_ptr<const TrackedOperation> operation;
  BufferFootprint footprint;
  Epoch epoch;        // For the host, of its first access.
  StreamClock clock;  // For the host, only the time of its last.

  // For the host alone.
  Call place;
  OperationId last_queued = 0;  // When it began.
  bool is_inferred = false;     // From changed bytes; `place` came after it.
};

// An access in one of its uses.
struct Touch {
  const ByteSet& bytes() const { return access->footprint[use]; }
  bool writes() const { return Writes(use); }

  std::shared_ptr<const BufferAccess> access;
  Use use = Use::kRead;
};

// The footprint of using one range of a buffer, or of pageable memory.
inline BufferFootprint FootprintOf(const MemoryRange& range, Use use) {
  BufferFootprint footprint;
  uint64_t offset = range.address;
  if (range.buffer != nullptr) {
    footprint.buffer = range.buffer->shared_from_this();
    offset -= range.buffer->address();
  }
  footprint[use] = ByteSet({offset, offset + range.size});
  return footprint;
}

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_ACCESS_H_

// Who touched which bytes, and when.

#ifndef MGPU_SIM_CHECK_ORDER_ACCESS_H_
#define MGPU_SIM_CHECK_ORDER_ACCESS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/call.h"
#include "sim/check/order/stream_clock.h"
#include "sim/check/order/stream_graph.h"
#include "sim/check/shadow/footprint.h"
#include "sim/stream/operation.h"

namespace mgpu::sim::order {

// What the checkers keep of an `Operation`, also after it ends.
struct TrackedOperation {
  bool is_kernel() const { return name == Operation::kKernel; }
  std::string Describe() const {
    return Operation{.name = name, .detail = detail, .kernel_name = kernel_name}
        .Describe();
  }

  OperationId id = 0;
  std::string_view name;
  std::string_view detail;
  bool copies = false;
  bool frees = false;
  StreamId stream = 0;
  int device = 0;
  Call call;
  std::string kernel_name;
  std::optional<StreamGraph::Recording> latest_wait;  // Of its stream.
  HostTime queued_at = 0;
  bool has_started = false;
  StreamClock clock;  // Its vector clock, once it has started.

  // What a kernel has done so far.
  bool wrote_host_memory = false;  // With plain stores.
  bool fenced_host_out = false;  // And then released a flag to its device only.
  bool polls = false;
  bool signals_unreleased = false;  // It stored a flag, with no fence before.
};

// What one segment of an operation, or one place in the host's code, did to one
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

// The bytes of an access that were used in one way, such as those it wrote.
struct Touch {
  const ByteSet& bytes() const { return access->footprint[use]; }
  bool writes() const { return Writes(use); }

  std::shared_ptr<const BufferAccess> access;
  Use use = Use::kRead;
};

// As offsets in its buffer, or as addresses if it is pageable.
inline ByteRange OffsetsOf(const MemoryRange& range) {
  const uint64_t offset =
      range.address - (range.buffer == nullptr ? 0 : range.buffer->address());
  return {offset, offset + range.size};
}

inline BufferFootprint FootprintOf(const StridedAccess& access) {
  BufferFootprint footprint;
  if (const Buffer* buffer = access.first_row.buffer) {
    footprint.buffer = buffer->shared_from_this();
  }
  ByteSet& bytes = footprint[access.reads() ? Use::kRead : Use::kWritten];
  bytes = ByteSet(OffsetsOf(access.first_row));
  for (uint64_t row = 1; row < access.rows; ++row) {
    bytes.Add(OffsetsOf(access.Row(row)));
  }
  return footprint;
}

// The accesses that `operation` lists, as far as they can race.
inline Footprint FootprintOf(const Operation& operation) {
  Footprint footprint;
  for (const StridedAccess& access : operation.accesses) {
    if (!access.ends_with_call) footprint.push_back(FootprintOf(access));
  }
  return footprint;
}

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_ACCESS_H_

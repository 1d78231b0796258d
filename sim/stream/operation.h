// One unit of a stream's work, as the scheduler and the checkers see it: a name
// and a list of memory accesses.

#ifndef MGPU_SIM_STREAM_OPERATION_H_
#define MGPU_SIM_STREAM_OPERATION_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/call.h"
#include "sim/memory/buffer.h"
#include "support/format.h"

namespace mgpu::sim {

// No id is ever used twice. Streams that the program makes count from 1. The
// null stream of device d is -d, and is announced before its first use.
using StreamId = int64_t;
using EventId = uint64_t;
using OperationId = uint64_t;  // From 1, in the order of the calls.

struct MemoryRange {
  // Whether it is the program's own memory: pageable or registered.
  bool on_host() const {
    return buffer == nullptr || buffer->kind() == BufferKind::kRegistered;
  }

  // Where its contents are, which the simulator may touch.
  std::byte* bytes() const {
    return buffer == nullptr ? reinterpret_cast<std::byte*>(address)
                             : buffer->bytes() + (address - buffer->address());
  }

  Buffer* buffer = nullptr;  // Null for pageable memory.
  uint64_t address = 0;
  uint64_t size = 0;  // Not 0.
};

// An access to `rows` ranges of one size, `stride` bytes apart. All lie in one
// buffer, or all in pageable memory.
struct StridedAccess {
  enum class Mode : uint8_t {
    kRead,  // The values are used, so they must be initialized.
    // A read whose bytes, initialized or not, go unchanged to the next access
    // of the list. That is a write of as many rows of the same size.
    kCopyFrom,
    kWrite,
    kFree,  // Races as a write does, and initializes nothing.
  };

  bool reads() const { return mode == Mode::kRead || mode == Mode::kCopyFrom; }
  MemoryRange Row(uint64_t row) const {
    return {first_row.buffer, first_row.address + row * stride, first_row.size};
  }

  Mode mode = Mode::kRead;
  MemoryRange first_row;
  uint64_t rows = 1;  // Not 0.
  uint64_t stride = 0;
  // It is over when the call returns, so the checkers look for no race with it.
  bool ends_with_call = false;
};

// It and all that it points to stay valid from `Observer::OnQueued` to
// `Observer::OnFinish`.
struct Operation {
  static constexpr std::string_view kKernel = "kernel";

  bool is_kernel() const { return name == kKernel; }
  bool Has(StridedAccess::Mode mode) const {
    return std::ranges::count(accesses, mode, &StridedAccess::mode) != 0;
  }
  // Such as `kernel "scale"`, "a copy to the host" or "a fill".
  std::string Describe() const {
    if (is_kernel()) return "kernel " + QuotedSymbol(kernel_name);
    return Format("a {}{}{}", name, detail.empty() ? "" : " ", detail);
  }

  // Messages say "a NAME DETAIL" and "the NAME". Both are literals.
  std::string_view name = kKernel;
  std::string_view detail;
  // In the order in which they take effect. A kernel lists none, since its
  // accesses are known only as it runs.
  std::vector<StridedAccess> accesses;

  // For a kernel alone.
  std::string_view kernel_name;
  std::span<const std::byte> arguments;  // Laid out as the kernel has them.

  // Set by `Streams::Queue`.
  OperationId id = 0;
  StreamId stream = 0;
  Call call;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_STREAM_OPERATION_H_

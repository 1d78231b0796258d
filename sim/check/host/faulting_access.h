// What the instruction that faulted was about to do.

#ifndef MGPU_SIM_CHECK_HOST_FAULTING_ACCESS_H_
#define MGPU_SIM_CHECK_HOST_FAULTING_ACCESS_H_

#include <ucontext.h>

#include <cstdint>
#include <optional>

#include "runtime/backend.h"

namespace mgpu::sim::host {

// Never more bytes than the program asked for: where that cannot be told, only
// the one at `address`. Its place is in the program's own code, even if the
// instruction is in the C or C++ library or in MLIR's support libraries. Must
// be called in the signal's handler.
HostAccess FaultingAccess(uintptr_t address, const ucontext_t& context);

// The next part of a `rep movs` or `rep stos`, within one page on each side.
// Stepping would take a signal for each element, so the handler does the work.
struct StringChunk {
  // Does it at the given addresses of those bytes, and updates the registers.
  void Run(std::byte* to_bytes, const std::byte* from_bytes,
           ucontext_t& context) const;

  uintptr_t to = 0;
  std::optional<uintptr_t> from;  // Nothing for a store.
  size_t bytes = 0;
  size_t element_bytes = 0;
};

std::optional<StringChunk> NextStringChunk(const ucontext_t& context);

}  // namespace mgpu::sim::host

#endif  // MGPU_SIM_CHECK_HOST_FAULTING_ACCESS_H_

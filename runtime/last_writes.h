// Shadow memory for the host's addresses: a mark of the last write to each.

#ifndef MGPU_RUNTIME_LAST_WRITES_H_
#define MGPU_RUNTIME_LAST_WRITES_H_

#include <cstdint>

namespace mgpu {

// Both are thread-safe, and fit for a signal handler.

// Returns false if there is no memory for the mark.
bool MarkLastWrite(const void* address, uint32_t mark);
// 0 if there was none.
uint32_t MarkOfLastWrite(const void* address);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_LAST_WRITES_H_

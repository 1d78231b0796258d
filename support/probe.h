// Whether memory may be touched, asked of the kernel so that nothing faults.
//
// A probe brings the pages in, as touching them would. The functions are
// thread-safe, may be called from a signal handler, and keep `errno`.

#ifndef MGPU_SUPPORT_PROBE_H_
#define MGPU_SUPPORT_PROBE_H_

#include <cstdint>

namespace mgpu {

// Access rights are the same throughout each aligned run of this many bytes.
inline constexpr uint64_t kProbeBytes = 4096;

// Returns how many of the `size` bytes at `address` precede the first that
// cannot be read.
uint64_t ReadableBytes(const void* address, uint64_t size);

// The same for writing. No byte changes, even if other threads write meanwhile.
uint64_t WritableBytes(void* address, uint64_t size);

// For whoever protects pages only to hear of accesses, and then lets them
// through: from now on a page passes both probes if `is_guarded(page)`.
void SetGuardedPages(bool (*is_guarded)(uintptr_t page));

}  // namespace mgpu

#endif  // MGPU_SUPPORT_PROBE_H_

#include "support/probe.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>

namespace mgpu {
namespace {

// MADV_POPULATE_READ and MADV_POPULATE_WRITE, which older headers lack.
constexpr int kPopulateRead = 22;
constexpr int kPopulateWrite = 23;

std::atomic<bool (*)(uintptr_t page)> guarded_pages = nullptr;

// Both page probes are calls that every threaded program makes, so no sandbox
// forbids them, and they need no file descriptor.

// Linux copies in the new signal mask before it looks at `how`, so with an
// invalid `how` the call changes nothing and fails with EFAULT or EINVAL.
bool IsPageReadable(uintptr_t page) {
  constexpr int kInvalidHow = -1;
  constexpr size_t kMaskBytes = 8;
  syscall(SYS_rt_sigprocmask, kInvalidHow, page, nullptr, kMaskBytes);
  return errno != EFAULT;
}

// Has the kernel add zero to the page's first word, atomically.
bool IsPageWritable(uintptr_t page) {
  uint32_t nobody_waits_here = 0;
  return syscall(SYS_futex, &nobody_waits_here, FUTEX_WAKE_OP_PRIVATE, 0,
                 nullptr, page,
                 FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) != -1 ||
         errno != EFAULT;
}

bool IsPageGuarded(uintptr_t page) {
  const auto is_guarded = guarded_pages.load();
  return is_guarded != nullptr && is_guarded(page);
}

// Linux 5.14 and later can vouch for a whole range at once. A refusal says
// nothing about the range.
bool Populate(const void* address, uint64_t size, int advice) {
  const auto start = reinterpret_cast<uintptr_t>(address);
  const uintptr_t lead = start % kProbeBytes;
  return size > 4 * kProbeBytes && size <= UINT64_MAX - lead &&
         madvise(reinterpret_cast<void*>(start - lead), lead + size, advice) ==
             0;
}

uint64_t AccessibleBytes(const void* address, uint64_t size, int advice,
                         bool (*is_accessible)(uintptr_t page)) {
  const int saved_errno = errno;
  uint64_t done = Populate(address, size, advice) ? size : 0;
  while (done < size) {
    const uintptr_t next = reinterpret_cast<uintptr_t>(address) + done;
    const uintptr_t page = next - next % kProbeBytes;
    // A system call takes a null pointer for an absent argument.
    if (page == 0 || !(is_accessible(page) || IsPageGuarded(page))) break;
    done += page + kProbeBytes - next;
  }
  errno = saved_errno;
  return std::min(done, size);
}

}  // namespace

uint64_t ReadableBytes(const void* address, uint64_t size) {
  return AccessibleBytes(address, size, kPopulateRead, IsPageReadable);
}

uint64_t WritableBytes(void* address, uint64_t size) {
  return AccessibleBytes(address, size, kPopulateWrite, IsPageWritable);
}

void SetGuardedPages(bool (*is_guarded)(uintptr_t page)) {
  guarded_pages = is_guarded;
}

}  // namespace mgpu

#include "runtime/image/probed_memory.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <optional>
#include <string_view>

namespace mgpu {
namespace {

// The smallest page of any supported machine.
constexpr uint64_t kPageBytes = 4096;

// Linux copies in the new signal mask before it looks at `how`, so with an
// invalid `how` this call changes nothing and fails with EFAULT or EINVAL. It
// needs no file descriptor, and no sandbox forbids it.
bool IsPageReadable(uintptr_t page) {
  if (page == 0) return false;  // A null mask means "no mask".
  constexpr int kInvalidHow = -1;
  constexpr size_t kMaskBytes = 8;
  const int saved_errno = errno;
  syscall(SYS_rt_sigprocmask, kInvalidHow, page, nullptr, kMaskBytes);
  const bool readable = errno != EFAULT;
  errno = saved_errno;
  return readable;
}

}  // namespace

std::string_view ProbedMemory::Prefix(uint64_t size) {
  while (readable_ < size) {
    const uintptr_t next = reinterpret_cast<uintptr_t>(start_) + readable_;
    if (!IsPageReadable(next - next % kPageBytes)) break;
    readable_ += kPageBytes - next % kPageBytes;
  }
  return {start_, std::min(size, readable_)};
}

bool ProbedMemory::StartsWith(std::string_view magic) {
  for (uint64_t i = 0; i < magic.size(); ++i) {
    if (Read<char>(i) != magic[i]) return false;
  }
  return true;
}

std::optional<std::string_view> ProbedMemory::Text(uint64_t limit) {
  for (uint64_t searched = 0; searched <= limit;) {
    const std::string_view seen =
        Prefix(std::min(searched + kPageBytes, limit + 1));
    if (seen.size() == searched) break;
    const size_t end = seen.find('\0', searched);
    if (end != std::string_view::npos) return seen.substr(0, end);
    searched = seen.size();
  }
  return std::nullopt;
}

}  // namespace mgpu

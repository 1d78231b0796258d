#include "support/probed_memory.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "support/probe.h"

namespace mgpu {

std::string_view ProbedMemory::Prefix(uint64_t size) {
  while (readable_ < size) {
    const uintptr_t next = reinterpret_cast<uintptr_t>(start_) + readable_;
    if (ReadableBytes(reinterpret_cast<const void*>(next), 1) == 0) break;
    readable_ += kProbeBytes - next % kProbeBytes;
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
    // Only to the page's end, so that a short text costs one probe.
    const uint64_t in_page =
        (reinterpret_cast<uintptr_t>(start_) + searched) % kProbeBytes;
    const std::string_view seen =
        Prefix(std::min(searched + kProbeBytes - in_page, limit + 1));
    if (seen.size() == searched) break;
    const size_t end = seen.find('\0', searched);
    if (end != std::string_view::npos) return seen.substr(0, end);
    searched = seen.size();
  }
  return std::nullopt;
}

// `volatile` keeps it from becoming a `memcpy`.
__attribute__((no_sanitize("address", "thread"))) void CopyUnwatched(
    const void* from, uint64_t bytes, void* to) {
  using Word [[gnu::may_alias, gnu::aligned(1)]] = uint64_t;
  for (uint64_t i = 0; i < bytes / sizeof(Word); ++i) {
    static_cast<Word*>(to)[i] = static_cast<const volatile Word*>(from)[i];
  }
  for (uint64_t i = bytes - bytes % sizeof(Word); i < bytes; ++i) {
    static_cast<char*>(to)[i] = static_cast<const volatile char*>(from)[i];
  }
}

}  // namespace mgpu

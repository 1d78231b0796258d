#ifndef MGPU_SUPPORT_PROBED_MEMORY_H_
#define MGPU_SUPPORT_PROBED_MEMORY_H_

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace mgpu {

// The memory from some address onwards, of unknown length. Asks the kernel
// whether a page is readable before reading it, once per page.
class ProbedMemory {
 public:
  explicit ProbedMemory(const void* start)
      : start_(static_cast<const char*>(start)) {}

  // Returns the first `size` bytes, or as many as precede an unreadable page.
  std::string_view Prefix(uint64_t size);

  // Reads no further than the first byte that differs.
  bool StartsWith(std::string_view magic);

  // Returns the text before the first NUL, or nothing if an unreadable page or
  // more than `limit` bytes come first.
  std::optional<std::string_view> Text(uint64_t limit);

  // Returns the T at `offset`, if all memory up to its end is readable.
  template <typename T>
  std::optional<T> Read(uint64_t offset) {
    const uint64_t end = offset + sizeof(T);
    if (end < offset || Prefix(end).size() < end) return std::nullopt;
    T value;
    std::memcpy(&value, start_ + offset, sizeof(T));
    return value;
  }

 private:
  const char* start_;
  uint64_t readable_ = 0;  // Ends at a page boundary, unless 0.
};

// Copies memory that its owner may have freed, or be writing, which is no
// business of the sanitizers.
void CopyUnwatched(const void* from, uint64_t bytes, void* to);

}  // namespace mgpu

#endif  // MGPU_SUPPORT_PROBED_MEMORY_H_

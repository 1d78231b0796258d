#ifndef MGPU_SUPPORT_GUARDED_BYTES_H_
#define MGPU_SUPPORT_GUARDED_BYTES_H_

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace mgpu {

// For tests: a copy of some bytes that an unreadable page follows at once.
class GuardedBytes {
 public:
  explicit GuardedBytes(std::string_view bytes)
      : page_(sysconf(_SC_PAGESIZE)),
        size_((bytes.size() / page_ + 2) * page_),
        mapping_(static_cast<char*>(mmap(nullptr, size_, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
        data_(mapping_ + size_ - page_ - bytes.size()) {
    std::ranges::copy(bytes, data_);
    mprotect(mapping_ + size_ - page_, page_, PROT_NONE);
  }
  GuardedBytes(const GuardedBytes&) = delete;
  GuardedBytes& operator=(const GuardedBytes&) = delete;
  ~GuardedBytes() { munmap(mapping_, size_); }

  char* data() const { return data_; }

 private:
  const size_t page_;
  const size_t size_;
  char* const mapping_;
  char* const data_;
};

}  // namespace mgpu

#endif  // MGPU_SUPPORT_GUARDED_BYTES_H_

// Memory for vector code, which is kept from one launch to the next.

#ifndef MGPU_SIM_MACHINE_ALIGNED_BYTES_H_
#define MGPU_SIM_MACHINE_ALIGNED_BYTES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace mgpu::sim {

class AlignedBytes {
 public:
  static constexpr size_t kAlignment = 64;

  // Makes room for `size` bytes, and keeps the old ones. New ones are 0, and
  // cost nothing until they are touched. Returns false if the host refuses.
  [[nodiscard]] bool Reserve(size_t size) {
    if (size <= capacity_) return true;
    size = std::max(size, capacity_ + capacity_ / 2);
    void* memory = std::calloc(size + kAlignment, 1);
    if (memory == nullptr) return false;
    std::byte* data = static_cast<std::byte*>(memory) +
                      -reinterpret_cast<uintptr_t>(memory) % kAlignment;
    if (capacity_ != 0) std::memcpy(data, data_, capacity_);
    memory_.reset(memory);
    data_ = data;
    capacity_ = size;
    return true;
  }

  std::byte* data() const { return data_; }
  size_t capacity() const { return capacity_; }

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  std::unique_ptr<void, Free> memory_;
  std::byte* data_ = nullptr;
  size_t capacity_ = 0;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_ALIGNED_BYTES_H_

// Memory for vector code, which is kept from one launch to the next.

#ifndef MGPU_SIM_MACHINE_ALIGNED_BYTES_H_
#define MGPU_SIM_MACHINE_ALIGNED_BYTES_H_

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace mgpu::sim {

class AlignedBytes {
 public:
  static constexpr size_t kAlignment = 64;

  // Makes room for `size` bytes, and keeps the old ones. New ones are 0, and
  // cost nothing until they are touched. Returns false if the host refuses.
  [[nodiscard]] bool Reserve(size_t size) {
    return size <= capacity_ || Grow(size);
  }

  std::byte* data() const { return data_; }
  size_t capacity() const { return capacity_; }

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  bool Grow(size_t size);

  std::unique_ptr<void, Free> memory_;
  std::byte* data_ = nullptr;
  size_t capacity_ = 0;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_ALIGNED_BYTES_H_

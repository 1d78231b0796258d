// Memory that reads as zeros and costs nothing until it is written.

#ifndef MGPU_SIM_CHECK_SHADOW_ZEROED_MEMORY_H_
#define MGPU_SIM_CHECK_SHADOW_ZEROED_MEMORY_H_

#include <cstddef>

namespace mgpu::sim {

class ZeroedMemory {
 public:
  explicit ZeroedMemory(size_t size);
  ZeroedMemory(const ZeroedMemory&) = delete;
  ZeroedMemory& operator=(const ZeroedMemory&) = delete;
  ~ZeroedMemory();

  // Aligned for any scalar. Null if the system had no room.
  void* data() const { return data_; }

 private:
  size_t size_;
  void* data_;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_CHECK_SHADOW_ZEROED_MEMORY_H_

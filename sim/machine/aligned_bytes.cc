#include "sim/machine/aligned_bytes.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace mgpu::sim {

bool AlignedBytes::Grow(size_t size) {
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

}  // namespace mgpu::sim

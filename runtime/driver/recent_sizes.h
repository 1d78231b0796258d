// What decides whether a full pool makes room.

#ifndef MGPU_RUNTIME_DRIVER_RECENT_SIZES_H_
#define MGPU_RUNTIME_DRIVER_RECENT_SIZES_H_

#include <array>
#include <cstdint>
#include <utility>

namespace mgpu::driver {

// Making room costs more than going straight to the driver, so it is worth it
// only for a size that the program keeps using.
class RecentSizes {
 public:
  // Notes `size`, and says whether it was noted lately too.
  bool Repeats(uint64_t size) {
    return std::exchange(sizes_[size % sizes_.size()], size) == size;
  }

 private:
  std::array<uint64_t, 251> sizes_ = {};  // A prime: sizes are often round.
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_RECENT_SIZES_H_

// What decides whether a full pool makes room.

#ifndef MGPU_RUNTIME_DRIVER_RECENT_SIZES_H_
#define MGPU_RUNTIME_DRIVER_RECENT_SIZES_H_

#include <array>
#include <atomic>
#include <cstdint>

namespace mgpu::driver {

// Making room costs more than going straight to the driver, so it is worth it
// only for a size that the program keeps using. Thread-safe.
class RecentSizes {
 public:
  // Notes `size`, and says whether it was noted lately too.
  bool Repeats(uint64_t size) {
    std::atomic<uint64_t>& noted = sizes_[size % sizes_.size()];
    if (noted.load(std::memory_order_relaxed) == size) return true;
    noted.store(size, std::memory_order_relaxed);
    return false;
  }

 private:
  // A prime, since sizes are often round.
  std::array<std::atomic<uint64_t>, 251> sizes_ = {};
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_RECENT_SIZES_H_

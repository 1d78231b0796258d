// Device memory that the program has freed and may soon ask for again.

#ifndef MGPU_RUNTIME_DRIVER_MEMORY_POOL_H_
#define MGPU_RUNTIME_DRIVER_MEMORY_POOL_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <unordered_map>

#include "runtime/driver/driver.h"
#include "runtime/driver/recent_sizes.h"
#include "runtime/result.h"

namespace mgpu::driver {

// A block is reused only for its exact size, so that the driver still refuses
// a copy past its end. Thread-safe; no lock is held during a driver call.
class MemoryPool {
 public:
  // What the pool may hold, over all devices. The oldest blocks make room
  // for a size that comes again.
  static constexpr uint64_t kMaxBytes = uint64_t{256} << 20;
  static constexpr size_t kMaxBlocks = 128;

  explicit MemoryPool(Driver& driver) : driver_(driver) {}

  // Device memory of the thread's device.
  Result<void*> Allocate(uint64_t bytes);
  // Waits for the device, as the driver's free does. Any address that did not
  // come from `Allocate` goes to the driver.
  Status Free(void* address);
  // Gives every idle block back to the driver. False if there was none.
  bool Release();

 private:
  struct Block {
    void* address;
    uint64_t bytes;
    int device;
  };

  // Null if the pool has no such block.
  void* TakeIdle(uint64_t bytes, int device);
  // Keeps the counts true for a block that joins `idle_` (1) or leaves it (-1).
  void Count(const Block& block, int change);
  std::atomic<uint8_t>& IdleOfSize(uint64_t bytes) {
    return idle_by_size_[bytes % idle_by_size_.size()];
  }
  bool IsWorthKeeping(const Block& block);
  Status Keep(const Block& block);

  Driver& driver_;
  std::mutex mutex_;
  std::unordered_map<void*, Block> in_use_;
  std::deque<Block> idle_;  // Oldest first.
  uint64_t idle_bytes_ = 0;
  // Counts `idle_` by a hash of the size, to spare most new sizes a search.
  std::array<std::atomic<uint8_t>, 2039> idle_by_size_ = {};
  RecentSizes refused_;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_MEMORY_POOL_H_

// Device memory that the program has freed and may soon ask for again.

#ifndef MGPU_RUNTIME_DRIVER_MEMORY_POOL_H_
#define MGPU_RUNTIME_DRIVER_MEMORY_POOL_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>

#include "runtime/driver/block_table.h"
#include "runtime/driver/driver.h"
#include "runtime/driver/recent_sizes.h"
#include "runtime/driver/spin_lock.h"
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

  struct Block {
    void* address;
    uint64_t bytes;
    int device;
  };

  explicit MemoryPool(Driver& driver) : driver_(driver) {}

  // Null if the pool holds no such block.
  void* Take(uint64_t bytes, int device) {
    return IdleOfSize(bytes).load(std::memory_order_relaxed) == 0
               ? nullptr
               : Search(bytes, device);
  }
  // Notes a block that the driver has just allocated, so that it can be kept.
  void Adopt(const Block& block);
  // Notes that `address` now holds memory that is not to be kept.
  void Forget(void* address);
  // The program frees `address`. Gives nothing if the driver is to free it.
  // Otherwise waits for the device, as the driver's free does.
  std::optional<Status> Keep(void* address);
  // Gives every idle block back to the driver. False if there was none.
  bool Release();

 private:
  std::atomic<uint8_t>& IdleOfSize(uint64_t bytes) {
    return idle_by_size_[bytes % idle_by_size_.size()];
  }
  void* Search(uint64_t bytes, int device);
  bool IsWorthKeeping(const Block& block);
  Status KeepOnceIdle(const Block& block);
  // Keeps the counts true for a block that joins `idle_` (1) or leaves it (-1).
  void Count(const Block& block, int change);
  Status GiveBack(void* address);

  Driver& driver_;
  SpinLock lock_;
  BlockTable blocks_;
  std::deque<Block> idle_;  // Oldest first.
  uint64_t idle_bytes_ = 0;
  // Counts `idle_` by a hash of the size, to spare most new sizes a search.
  std::array<std::atomic<uint8_t>, 2039> idle_by_size_ = {};
  RecentSizes refused_;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_MEMORY_POOL_H_

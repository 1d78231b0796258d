#include "runtime/driver/memory_pool.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <iterator>
#include <mutex>
#include <vector>

#include "runtime/result.h"

namespace mgpu::driver {

Result<void*> MemoryPool::Allocate(uint64_t bytes) {
  const int device = driver_.CurrentDevice();
  void* address = TakeIdle(bytes, device);
  if (address == nullptr) {
    MGPU_ASSIGN_OR_RETURN(
        address, driver_.Allocate(bytes, /*host_shared=*/false, nullptr));
  }
  const std::lock_guard lock(mutex_);
  in_use_.insert_or_assign(address, Block{address, bytes, device});
  return address;
}

void* MemoryPool::TakeIdle(uint64_t bytes, int device) {
  if (IdleOfSize(bytes).load(std::memory_order_relaxed) == 0) return nullptr;
  const std::lock_guard lock(mutex_);
  const auto newest =
      std::find_if(idle_.rbegin(), idle_.rend(), [&](const Block& block) {
        return block.bytes == bytes && block.device == device;
      });
  if (newest == idle_.rend()) return nullptr;
  const Block block = *newest;
  idle_.erase(std::next(newest).base());
  Count(block, -1);
  return block.address;
}

void MemoryPool::Count(const Block& block, int change) {
  static_assert(kMaxBlocks < UINT8_MAX);
  idle_bytes_ += change * block.bytes;
  IdleOfSize(block.bytes).fetch_add(change, std::memory_order_relaxed);
}

Status MemoryPool::Free(void* address) {
  std::unique_lock lock(mutex_);
  const auto entry = in_use_.extract(address);
  if (entry.empty() &&
      std::ranges::find(idle_, address, &Block::address) != idle_.end()) {
    return Fail(Kind::kInvalidArgument, "{} has been freed already", address);
  }
  const bool keep = !entry.empty() && IsWorthKeeping(entry.mapped());
  lock.unlock();
  if (!keep) return driver_.Free(address, nullptr);

  // The size is asked for because other code may have freed the block through
  // the driver, and been given its address for a smaller one.
  const Block& block = entry.mapped();
  if (driver_.AllocationSize(address, block.device) < block.bytes) {
    return driver_.Free(address, nullptr);
  }
  if (Status waited = driver_.SynchronizeDevice(block.device); !waited) {
    return driver_.Free(address, nullptr).and_then([&] { return waited; });
  }
  return Keep(block);
}

bool MemoryPool::IsWorthKeeping(const Block& block) {
  if (block.bytes > kMaxBytes) return false;
  if (idle_.size() < kMaxBlocks && idle_bytes_ + block.bytes <= kMaxBytes) {
    return true;
  }
  const Block& oldest = idle_.front();
  return (oldest.bytes != block.bytes || oldest.device != block.device) &&
         refused_.Repeats(block.bytes);
}

Status MemoryPool::Keep(const Block& block) {
  std::vector<void*> evicted;
  {
    const std::lock_guard lock(mutex_);
    idle_.push_back(block);
    Count(block, 1);
    while (idle_bytes_ > kMaxBytes || idle_.size() > kMaxBlocks) {
      evicted.push_back(idle_.front().address);
      Count(idle_.front(), -1);
      idle_.pop_front();
    }
  }
  for (void* address : evicted) {
    MGPU_RETURN_IF_ERROR(driver_.Free(address, nullptr));
  }
  return {};
}

bool MemoryPool::Release() {
  std::deque<Block> blocks;
  {
    const std::lock_guard lock(mutex_);
    blocks.swap(idle_);
    for (const Block& block : blocks) Count(block, -1);
  }
  bool released = false;
  for (const Block& block : blocks) {
    released |= driver_.Free(block.address, nullptr).has_value();
  }
  return released;
}

}  // namespace mgpu::driver

#include "runtime/driver/memory_pool.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <iterator>
#include <mutex>
#include <vector>

#include "runtime/result.h"

namespace mgpu::driver {

void* MemoryPool::Search(uint64_t bytes, int device) {
  const std::lock_guard lock(lock_);
  const auto newest =
      std::find_if(idle_.rbegin(), idle_.rend(), [&](const Block& block) {
        return block.bytes == bytes && block.device == device;
      });
  if (newest == idle_.rend()) return nullptr;
  const Block block = *newest;
  idle_.erase(std::next(newest).base());
  Count(block, -1);
  if (BlockTable::Entry* entry = blocks_.Find(block.address))
    entry->idle = false;
  return block.address;
}

void MemoryPool::Adopt(const Block& block) {
  if (block.address == nullptr) return;
  if (block.bytes > kMaxBytes) return Forget(block.address);
  const std::lock_guard lock(lock_);
  blocks_.Add({block.address, static_cast<uint32_t>(block.bytes),
               static_cast<uint8_t>(block.device)});
}

void MemoryPool::Forget(void* address) {
  const std::lock_guard lock(lock_);
  blocks_.Remove(address);
}

std::optional<Status> MemoryPool::Keep(void* address) {
  std::unique_lock lock(lock_);
  BlockTable::Entry* entry = blocks_.Find(address);
  if (entry == nullptr) return std::nullopt;
  if (entry->idle) {
    return Fail(Kind::kInvalidArgument, "{} has been freed already", address);
  }
  const Block block = {address, entry->bytes, entry->device};
  if (!IsWorthKeeping(block)) {
    *entry = {};
    return std::nullopt;
  }
  entry->idle = true;
  lock.unlock();
  return KeepOnceIdle(block);
}

bool MemoryPool::IsWorthKeeping(const Block& block) {
  if (idle_.size() < kMaxBlocks && idle_bytes_ + block.bytes <= kMaxBytes) {
    return true;
  }
  const Block& oldest = idle_.front();
  return (oldest.bytes != block.bytes || oldest.device != block.device) &&
         refused_.Repeats(block.bytes);
}

Status MemoryPool::KeepOnceIdle(const Block& block) {
  // The size is asked for because other code may have freed the block through
  // the driver, and been given its address for another.
  constexpr uint64_t kMostRounding = uint64_t{2} << 20;
  const uint64_t bytes = driver_.AllocationSize(block.address, block.device);
  if (bytes < block.bytes || bytes - block.bytes >= kMostRounding) {
    return GiveBack(block.address);
  }
  if (Status waited = driver_.SynchronizeDevice(block.device); !waited) {
    return GiveBack(block.address).and_then([&] { return waited; });
  }
  std::vector<void*> evicted;
  {
    const std::lock_guard lock(lock_);
    idle_.push_back(block);
    Count(block, 1);
    while (idle_bytes_ > kMaxBytes || idle_.size() > kMaxBlocks) {
      evicted.push_back(idle_.front().address);
      Count(idle_.front(), -1);
      idle_.pop_front();
    }
  }
  for (void* address : evicted) MGPU_RETURN_IF_ERROR(GiveBack(address));
  return {};
}

void MemoryPool::Count(const Block& block, int change) {
  static_assert(kMaxBlocks < UINT8_MAX);
  idle_bytes_ += change * block.bytes;
  IdleOfSize(block.bytes).fetch_add(change, std::memory_order_relaxed);
}

// It is forgotten first, since the driver may give the address out at once.
Status MemoryPool::GiveBack(void* address) {
  Forget(address);
  return driver_.Free(address, nullptr);
}

bool MemoryPool::Release() {
  std::deque<Block> blocks;
  {
    const std::lock_guard lock(lock_);
    blocks.swap(idle_);
    for (const Block& block : blocks) Count(block, -1);
  }
  bool released = false;
  for (const Block& block : blocks) {
    released |= GiveBack(block.address).has_value();
  }
  return released;
}

}  // namespace mgpu::driver

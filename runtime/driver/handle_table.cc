#include "runtime/driver/handle_table.h"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

namespace mgpu::driver {

HandleTable::HandleTable() {
  constexpr int kFirstBits = 6;
  current_ = tables_.emplace_back(std::make_unique<Table>(kFirstBits)).get();
}

void HandleTable::Set(const void* handle, HandleInfo info) {
  const auto key = reinterpret_cast<uint64_t>(handle);
  if (key == 0 || key > kKeyMask) return;
  uint64_t word = 0;
  if (info.type != HandleType::kForeign) {
    word = key | uint64_t{info.device} << kKeyBits |
           static_cast<uint64_t>(info.type) << kTypeShift;
  }
  const std::lock_guard lock(mutex_);
  while (!tables_.back()->Store(key, word)) Grow();
}

bool HandleTable::Table::Store(uint64_t key, uint64_t word) const {
  std::atomic<uint64_t>* target = nullptr;
  for (std::atomic<uint64_t>& slot : BucketOf(key).slots) {
    const uint64_t held = slot.load(std::memory_order_relaxed) & kKeyMask;
    if (held == key || (held == 0 && target == nullptr)) target = &slot;
  }
  if (target == nullptr) return word == 0;
  target->store(word, std::memory_order_relaxed);
  return true;
}

void HandleTable::Grow() {
  // One more bit of the hash splits each bucket in two, so every word fits.
  const Table& old = *tables_.back();
  const Table& grown =
      *tables_.emplace_back(std::make_unique<Table>(old.bits + 1));
  for (size_t i = 0; i < size_t{1} << old.bits; ++i) {
    for (const std::atomic<uint64_t>& slot : old.buckets[i].slots) {
      const uint64_t word = slot.load(std::memory_order_relaxed);
      if (word != 0) grown.Store(word & kKeyMask, word);
    }
  }
  current_.store(&grown, std::memory_order_release);
}

}  // namespace mgpu::driver

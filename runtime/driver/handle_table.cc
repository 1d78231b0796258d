#include "runtime/driver/handle_table.h"

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace mgpu::driver {

HandleTable::~HandleTable() {
  for (int level = 1; level < kLevels; ++level) delete[] levels_[level].load();
}

void HandleTable::Set(const void* handle, HandleInfo info) {
  const auto key = reinterpret_cast<uint64_t>(handle);
  if (key > kKeyMask || key == 0) return;
  const uint64_t word = info.type == HandleType::kForeign ? 0 : Word(key, info);
  if (Slot* slot = Search(key)) return slot->store(word, kRelaxed);
  // With every level full, which takes millions, the handle stays foreign.
  for (int level = 0; word != 0 && level < kLevels; ++level) {
    auto& slots = Level(level)[Index(key, level)].slots;
    for (size_t i = 0; i < kSlots; ++i) {
      Slot& slot = slots[Home(key) ^ i];
      uint64_t empty = 0;
      if (slot.load(kRelaxed) == 0 &&
          slot.compare_exchange_strong(empty, word, kRelaxed)) {
        return;
      }
    }
    overflowed_[Index(key, 0)].store(true, kRelaxed);
  }
}

HandleTable::Slot* HandleTable::Search(uint64_t key) const {
  for (int level = 0; key != 0 && level < kLevels; ++level) {
    Bucket* buckets = levels_[level].load(std::memory_order_acquire);
    if (buckets == nullptr) break;
    auto& slots = buckets[Index(key, level)].slots;
    for (size_t i = 0; i < kSlots; ++i) {
      Slot& slot = slots[Home(key) ^ i];
      if ((slot.load(kRelaxed) & kKeyMask) == key) return &slot;
    }
    if (!overflowed_[Index(key, 0)].load(kRelaxed)) break;
  }
  return nullptr;
}

HandleTable::Bucket* HandleTable::Level(int level) {
  Bucket* buckets = levels_[level].load(std::memory_order_acquire);
  if (buckets != nullptr) return buckets;
  auto* fresh = new Bucket[size_t{1} << (kFirstBits + level * kMoreBits)];
  if (levels_[level].compare_exchange_strong(buckets, fresh)) return fresh;
  delete[] fresh;
  return buckets;
}

}  // namespace mgpu::driver

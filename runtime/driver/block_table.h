// Which addresses are blocks that the memory pool may keep, or is keeping.

#ifndef MGPU_RUNTIME_DRIVER_BLOCK_TABLE_H_
#define MGPU_RUNTIME_DRIVER_BLOCK_TABLE_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace mgpu::driver {

// A hash map would add a tenth to the driver's time for a small allocation.
// This touches one cache line and allocates nothing. In return it may forget a
// block in use, when hundreds are, which is then merely not pooled.
class BlockTable {
 public:
  struct Entry {
    void* address = nullptr;  // Null in a free entry.
    uint32_t bytes = 0;
    uint8_t device = 0;
    bool idle = false;  // It is then never forgotten.
  };

  // `address` is not null. The result is null if it is unknown.
  Entry* Find(const void* address) {
    auto& entries = SetOf(address).entries;
    const auto found = std::ranges::find(entries, address, &Entry::address);
    return found == entries.end() ? nullptr : &*found;
  }

  // Replaces any entry of the same address.
  void Add(const Entry& added) {
    if (Entry* same = Find(added.address)) {
      *same = added;
      return;
    }
    auto& entries = SetOf(added.address).entries;
    auto place = std::ranges::find(entries, nullptr, &Entry::address);
    // Taking turns, so that blocks which live long are the ones forgotten.
    if (place == entries.end()) place = &entries[++evictions_ % entries.size()];
    if (!place->idle) *place = added;
  }

  void Remove(const void* address) {
    if (Entry* entry = Find(address)) *entry = {};
  }

 private:
  static constexpr int kBits = 8;

  struct alignas(64) Set {
    std::array<Entry, 4> entries;
  };

  Set& SetOf(const void* address) {
    // Drivers align to 256 bytes or more.
    const uint64_t key = reinterpret_cast<uint64_t>(address) >> 8;
    return sets_[(key * 0x9E3779B97F4A7C15) >> (64 - kBits)];
  }

  std::array<Set, size_t{1} << kBits> sets_;
  size_t evictions_ = 0;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_BLOCK_TABLE_H_

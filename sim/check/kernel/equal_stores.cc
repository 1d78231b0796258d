#include "sim/check/kernel/equal_stores.h"

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "sim/check/shadow/line.h"
#include "sim/kernel/lanes.h"

namespace mgpu::sim::kernel {
namespace {

// What one lane of a store writes.
class LaneValue {
 public:
  LaneValue(const Access& store, const PatternBuilder& patterns)
      : store_(store),
        patterns_(patterns),
        uniform_(store.values != nullptr && store.values->IsUniform()) {}

  void Load(uint32_t lane) {
    if (lane == lane_) return;
    lane_ = lane;
    offset_ = patterns_.OffsetOf(store_, lane);
    if (uniform_ && !bytes_.empty()) return;
    bytes_.resize(store_.size);
    store_.values->Get(lane, bytes_.data());
  }
  bool Has(uint64_t offset) const { return offset - offset_ < bytes_.size(); }
  std::byte At(uint64_t offset) const { return bytes_[offset - offset_]; }

 private:
  const Access& store_;
  const PatternBuilder& patterns_;
  const bool uniform_;
  uint32_t lane_ = kMaxLanes;
  uint64_t offset_ = 0;
  std::vector<std::byte> bytes_;
};

// Other workers may be storing to it.
std::byte InMemory(const Access& store, uint64_t offset) {
  return std::atomic_ref(const_cast<std::byte&>(store.memory[offset]))
      .load(std::memory_order_relaxed);
}

}  // namespace

bool StoresOneValue(const Access& store) {
  if (store.values == nullptr) return false;
  if (store.values->IsUniform()) return true;
  std::vector<std::byte> first(store.size);
  std::vector<std::byte> other(store.size);
  store.values->Get(store.lanes->Lowest(), first.data());
  bool same = true;
  store.lanes->ForEach([&](uint32_t lane) {
    if (!same) return;
    store.values->Get(lane, other.data());
    same = other == first;
  });
  return same;
}

void RemoveEqualStores(const Access& store, const PatternBuilder& patterns,
                       std::vector<Conflict>& conflicts) {
  LaneValue mine(store, patterns);
  LaneValue theirs(store, patterns);
  std::erase_if(conflicts, [&](const Conflict& conflict) {
    if (!IsStore(conflict.earlier.event.mode())) return false;
    // An earlier iteration of a loop may have the same event.
    const bool together = conflict.earlier.event == conflict.later.event &&
                          !conflict.in_flight &&
                          store.lanes->Has(conflict.earlier.thread);
    if (store.values == nullptr) return together;
    mine.Load(conflict.later.thread);
    if (together) theirs.Load(conflict.earlier.thread);
    for (uint32_t byte : SetBits(conflict.mask)) {
      const uint64_t offset = conflict.line * kLineBytes + byte;
      const std::byte other = together && theirs.Has(offset)
                                  ? theirs.At(offset)
                                  : InMemory(store, offset);
      if (other != mine.At(offset)) return false;
    }
    return true;
  });
}

}  // namespace mgpu::sim::kernel

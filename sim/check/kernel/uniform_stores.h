// The words that a block's threads have just stored, all to one address.

#ifndef MGPU_SIM_CHECK_KERNEL_UNIFORM_STORES_H_
#define MGPU_SIM_CHECK_KERNEL_UNIFORM_STORES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/check/kernel/synchronization/event.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// A thread that reads back what it has just stored can get no other value,
// unless that store has a race of its own. So the read needs no check.
class UniformStores {
 public:
  void Clear() { stores_.clear(); }

  void Add(const Access& store, Time now) {
    if (!IsUniform(store)) return;
    if (now != time_) Clear();
    time_ = now;
    if (stores_.size() == kMost) stores_.erase(stores_.begin());
    stores_.push_back({store.memory + store.begin, store.size, *store.lanes});
  }

  // Whether each lane has stored the same bytes since it last synchronized.
  bool ReadsBack(const Access& load, Time now) const {
    if (stores_.empty() || now != time_ || !IsUniform(load)) return false;
    return std::ranges::any_of(stores_, [&](const Store& store) {
      return store.bytes == load.memory + load.begin &&
             store.size == load.size && (*load.lanes - store.lanes).empty();
    });
  }

 private:
  static constexpr size_t kMost = 16;

  struct Store {
    const std::byte* bytes;
    uint32_t size;
    LaneMask lanes;
  };

  static bool IsUniform(const Access& access) {
    return access.end - access.begin == access.size &&
           access.completion == Completion::kNone;
  }

  Time time_ = 0;
  std::vector<Store> stores_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_UNIFORM_STORES_H_

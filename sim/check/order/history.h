// The order checker's shadow memory: the accesses that later ones may still
// race with.

#ifndef MGPU_SIM_CHECK_ORDER_HISTORY_H_
#define MGPU_SIM_CHECK_ORDER_HISTORY_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/check/order/access.h"
#include "sim/check/order/range_index.h"
#include "sim/check/order/stream_clock.h"
#include "sim/check/shadow/byte_set.h"

namespace mgpu::sim::order {

// A touch is forgotten once it happens before all unfinished and future work,
// or once a later one of its chain has used all of its bytes in the same way:
// whatever races with the old one races with the new one too. A null buffer is
// pageable memory.
class History {
 public:
  explicit History(const Chains& chains) : chains_(chains) {}

  // The accesses of one chain must come in their order.
  void Add(const std::shared_ptr<const BufferAccess>& access);
  // Forgets the chain of `last`, up to and including it.
  void Forget(Epoch last);

  // At most `limit` touches that used some of `bytes` as `use`, and that do
  // not happen before `clock`.
  std::vector<Touch> Unordered(const Buffer* buffer, Use use,
                               const ByteSet& bytes, const StreamClock& clock,
                               size_t limit) const;

  // The touches that the host has not waited for: all, or those of a buffer.
  std::vector<Touch> Unawaited() const;
  std::vector<Touch> Unawaited(const Buffer& buffer) const;

  bool HasTouchesOf(const Buffer* buffer) const {
    return buffers_.contains(buffer);
  }
  bool has_touches_of_host_memory() const { return host_touches_ > 0; }
  size_t size() const { return entries_.size(); }

 private:
  struct Entry;
  using Entries = std::multimap<Epoch, Entry>;
  using Index = RangeIndex<Entries::iterator>;

  struct Entry {
    Touch touch;
    Index::Handle handle;
  };

  // The touches of one buffer in one use.
  struct AccessIndex {
    Index ranges;
    // Each touch is at or before one of these steps. So whatever comes after
    // them all needs no search, however many touches overlap.
    std::map<uint32_t, uint64_t> frontier;
  };

  struct BufferIndex {
    std::array<AccessIndex, kUses> by_use;
    size_t touches = 0;
  };

  void Add(const Touch& touch);
  void Erase(Entries::iterator entry);

  const Chains& chains_;
  Entries entries_;
  std::unordered_map<const Buffer*, BufferIndex> buffers_;
  size_t host_touches_ = 0;
};

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_HISTORY_H_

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
#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/check/order/access.h"
#include "sim/check/order/range_index.h"
#include "sim/check/order/stream_clock.h"
#include "sim/check/order/touch_grid.h"
#include "sim/check/order/touch_tree.h"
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
  // One of them, which tends to be the latest.
  std::optional<Touch> AnyUnordered(const Buffer* buffer, Use use,
                                    const ByteSet& bytes,
                                    const StreamClock& clock) const;

  // The touches that the host has not waited for: all, or those of a buffer.
  std::vector<Touch> Unawaited() const;
  std::vector<Touch> Unawaited(const Buffer& buffer) const;
  // One of them that used some of `bytes` as `use`.
  std::optional<Touch> AnyUnawaited(const Buffer& buffer, Use use,
                                    const ByteSet& bytes) const;

  // Visits the touches of the chain of `last`, from after `step` up to it.
  void ForEachAfter(uint64_t step, Epoch last,
                    const std::function<void(const Touch&)>& visit) const;

  bool HasTouchesOf(const Buffer* buffer) const {
    return buffers_.contains(buffer);
  }
  size_t CountTouchesOf(const Buffer* buffer) const {
    return HasTouchesOf(buffer) ? buffers_.at(buffer).touches : 0;
  }
  // False if no other device has touches of `buffer`.
  bool MayBeSharedWithOtherDevices(const Buffer* buffer, int device) const;
  bool has_touches_of_host_memory() const { return host_touches_ > 0; }
  size_t size() const { return entries_.size(); }
  // How many touches and runs of bytes all searches so far have looked at.
  uint64_t work() const { return work_; }

 private:
  struct Entry;
  using Entries = std::multimap<Epoch, Entry>;
  using Index = RangeIndex<Entries::iterator>;

  struct Entry {
    Touch touch;
    uint64_t serial = 0;
    Index::Handle handle;
  };

  struct Grid {
    void Insert(const Entry& entry);

    TouchGrid cells;
    std::unordered_map<uint64_t, const Touch*> by_serial;
  };

  // The touches of one buffer in one use.
  struct AccessIndex {
    Index ranges;
    // Each touch is at or before one of these steps. So whatever comes after
    // them all needs no search, however many touches overlap.
    std::map<uint32_t, uint64_t> frontier;
    // The same touches, each made when a search first needs it: the grid where
    // many ranges overlap, and the tree where many bytes do.
    mutable std::unique_ptr<Grid> grid;
    mutable std::unique_ptr<TouchTree> tree;
  };

  struct BufferIndex {
    std::array<AccessIndex, kUses> by_use;
    size_t touches = 0;
    std::optional<int> first_device;
    bool has_several_devices = false;
  };

  void Add(const Touch& touch);
  void Erase(Entries::iterator entry);
  const AccessIndex* IndexToSearch(const Buffer* buffer, Use use,
                                   const ByteSet& bytes,
                                   const StreamClock& clock) const;
  std::optional<std::vector<Touch>> SearchFew(const AccessIndex& index,
                                              const ByteSet& bytes,
                                              const StreamClock& clock) const;
  TouchTree& TreeOf(const AccessIndex& index) const;
  std::vector<Touch> SearchRanges(const AccessIndex& index,
                                  const ByteSet& bytes,
                                  const StreamClock& clock, size_t limit) const;

  const Chains& chains_;
  Entries entries_;
  std::unordered_map<const Buffer*, BufferIndex> buffers_;
  size_t host_touches_ = 0;
  uint64_t last_serial_ = 0;
  mutable uint64_t work_ = 0;
};

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_HISTORY_H_

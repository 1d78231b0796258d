// Accesses that are put aside unchecked, since nothing so far conflicts with
// them. Most are never looked at again.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_ACCESS_LOG_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_ACCESS_LOG_H_

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/shadow/arena.h"

namespace mgpu::sim::kernel {

// One thread appends. Others may read meanwhile.
class AccessLog {
 public:
  // It is full once it has taken `capacity` bytes.
  explicit AccessLog(size_t capacity) : capacity_(capacity) {}

  bool full() const { return size_ >= capacity_; }
  // The entry lives in `arena`. Returns its size.
  size_t Append(const AccessRecord& event, const Pattern& pattern,
                Arena& arena);
  // Others that are reading may still see it.
  void RemoveNewest() {
    newest_ = newest_.load(std::memory_order_relaxed)->previous;
    --count_;
  }
  void Clear() {
    newest_.store(nullptr, std::memory_order_relaxed);
    size_ = 0;
    count_ = 0;
  }
  size_t count() const { return count_; }

  // Calls `visit(event, pattern)` for the `most` newest, newest first.
  template <typename Visit>
  void ForEach(Visit visit, size_t most = SIZE_MAX) const {
    for (const Entry* entry = newest_.load(std::memory_order_acquire);
         entry != nullptr && most > 0; entry = entry->previous, --most) {
      visit(entry->event, entry->pattern());
    }
  }

 private:
  // Its tiles, scattered pieces and offsets follow it.
  struct Entry {
    Pattern pattern() const {
      const auto* first_tile = reinterpret_cast<const Tile*>(this + 1);
      const auto* first_piece =
          reinterpret_cast<const Piece*>(first_tile + tiles);
      return {
          .tiles = {first_tile, tiles},
          .scattered = {first_piece, pieces},
          .offsets = reinterpret_cast<const uint64_t*>(first_piece + pieces),
          .hull = hull,
          .size = size,
      };
    }

    const Entry* previous;
    ByteRange hull;
    AccessRecord event;
    uint32_t size;
    uint32_t tiles;
    uint32_t pieces;
  };

  const size_t capacity_;
  size_t size_ = 0;
  size_t count_ = 0;
  std::atomic<const Entry*> newest_ = nullptr;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_ACCESS_LOG_H_

// A copy of one instruction's accesses that outlives the instruction.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_SAVED_ACCESS_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_SAVED_ACCESS_H_

#include <cstddef>
#include <cstdint>
#include <new>

#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/shadow/arena.h"

namespace mgpu::sim::kernel {

class SavedAccess {
 public:
  // The copy's arrays live in `arena`.
  SavedAccess(const AccessRecord& event, const Pattern& pattern, Arena& arena)
      : hull_{pattern.hull.begin, pattern.hull.end},
        event_(event),
        size_(pattern.size),
        tiles_(pattern.tiles.size()),
        every_thread_(pattern.every_thread) {
    if (!pattern.scattered.empty()) {
      CopyScattered(pattern, arena);
    } else {
      data_ = static_cast<Tile*>(arena.Allocate(pattern.tiles.size_bytes()));
    }
    Tile* next = data_;
    // Wide loads of what was just stored in parts would stall the processor.
    for (const Tile& tile : pattern.tiles) {
      new (next++)
          Tile{tile.offset, tile.stride, tile.row_stride, tile.count,
               tile.rows,   tile.thread, tile.step,       tile.row_step};
    }
  }

  const AccessRecord& event() const { return event_; }
  Pattern pattern() const {
    const auto* pieces = reinterpret_cast<const Piece*>(data_ + tiles_);
    return {.tiles = {data_, tiles_},
            .scattered = {pieces, pieces_},
            .offsets = pieces + pieces_,
            .hull = hull_,
            .size = size_,
            .every_thread = every_thread_,
            .packed = packed_};
  }
  // What it took from the arena.
  size_t array_bytes() const {
    return tiles_ * sizeof(Tile) + pieces_ * sizeof(Piece) +
           lanes_ * (packed_ ? sizeof(uint32_t) : sizeof(uint64_t));
  }

 private:
  // Makes room for the tiles too.
  void CopyScattered(const Pattern& pattern, Arena& arena);

  Tile* data_ = nullptr;  // The tiles, then the pieces, then the offsets.
  ByteRange hull_;
  AccessRecord event_;
  uint32_t size_;
  uint16_t tiles_;
  uint16_t lanes_ = 0;
  uint8_t pieces_ = 0;
  bool every_thread_;
  bool packed_ = false;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_SAVED_ACCESS_H_

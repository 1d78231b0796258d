#include "sim/check/kernel/history/saved_access.h"

#include <bit>
#include <cstring>
#include <memory>

namespace mgpu::sim::kernel {

void SavedAccess::CopyScattered(const Pattern& pattern, Arena& arena) {
  pieces_ = pattern.scattered.size();
  packed_ = hull_.size() <= UINT32_MAX;
  for (size_t i = pieces_; i > 0 && lanes_ == 0; --i) {
    const Piece& piece = pattern.scattered[i - 1];
    if (piece.step == Piece::Step::kScattered) {
      lanes_ = piece.first_lane + std::bit_width(piece.mask);
    }
  }
  data_ = static_cast<Tile*>(arena.Allocate(array_bytes()));
  void* offsets = std::uninitialized_copy(
      pattern.scattered.begin(), pattern.scattered.end(),
      reinterpret_cast<Piece*>(data_ + tiles_));
  if (packed_ == pattern.packed) {
    if (lanes_ == 0) return;
    std::memcpy(offsets, pattern.offsets,
                lanes_ * (packed_ ? sizeof(uint32_t) : sizeof(uint64_t)));
    return;
  }
  const auto origin = static_cast<uint32_t>(hull_.begin);
  for (const Piece& piece : pattern.scattered) {
    if (piece.step != Piece::Step::kScattered) continue;
    const uint64_t* from =
        static_cast<const uint64_t*>(pattern.offsets) + piece.first_lane;
    uint32_t* to = static_cast<uint32_t*>(offsets) + piece.first_lane;
    if (piece.mask == kWholeChunk) {
      // The compiler would not use vectors for this by itself.
      using Wide = uint64_t __attribute__((vector_size(32)));
      using Narrow = uint32_t __attribute__((vector_size(16)));
#pragma GCC unroll 4
      for (size_t i = 0; i < kChunkLanes; i += 4) {
        Wide wide;
        std::memcpy(&wide, from + i, sizeof wide);
        const Narrow narrow = __builtin_convertvector(wide, Narrow) - origin;
        std::memcpy(to + i, &narrow, sizeof narrow);
      }
    } else {
      for (uint32_t i : SetBits(piece.mask)) {
        to[i] = static_cast<uint32_t>(from[i]) - origin;
      }
    }
  }
}

}  // namespace mgpu::sim::kernel

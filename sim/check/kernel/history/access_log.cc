#include "sim/check/kernel/history/access_log.h"

#include <bit>
#include <memory>
#include <new>

namespace mgpu::sim::kernel {

size_t AccessLog::Append(const AccessRecord& event, const Pattern& pattern,
                         Arena& arena) {
  size_t lanes = 0;
  if (!pattern.scattered.empty()) {
    const Piece& last = pattern.scattered.back();
    lanes = last.first_lane + std::bit_width(last.mask);
  }
  const size_t bytes = sizeof(Entry) + pattern.tiles.size_bytes() +
                       pattern.scattered.size_bytes() +
                       lanes * sizeof(uint64_t);
  size_ += bytes;
  ++count_;
  auto* entry = new (arena.Allocate(bytes))
      Entry{newest_.load(std::memory_order_relaxed),
            pattern.hull,
            event,
            pattern.size,
            static_cast<uint32_t>(pattern.tiles.size()),
            static_cast<uint32_t>(pattern.scattered.size())};
  auto* tiles = reinterpret_cast<Tile*>(entry + 1);
  for (const Tile& tile : pattern.tiles) std::construct_at(tiles++, tile);
  if (lanes != 0) {
    Piece* end = std::uninitialized_copy(pattern.scattered.begin(),
                                         pattern.scattered.end(),
                                         reinterpret_cast<Piece*>(tiles));
    std::uninitialized_copy_n(pattern.offsets, lanes,
                              reinterpret_cast<uint64_t*>(end));
  }
  newest_.store(entry, std::memory_order_release);
  return bytes;
}

}  // namespace mgpu::sim::kernel

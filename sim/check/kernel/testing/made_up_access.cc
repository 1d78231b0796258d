#include "sim/check/kernel/testing/made_up_access.h"

#include <algorithm>
#include <bit>

namespace mgpu::sim::kernel {
namespace {

Piece PieceOf(const MadeUpAccess& access, uint32_t chunk) {
  const auto first = static_cast<uint16_t>(chunk * kChunkLanes);
  const auto mask = static_cast<uint16_t>(access.lanes.chunk(chunk));
  const uint32_t lowest = std::countr_zero(mask);
  for (Piece::Step step : {Piece::Step::kSame, Piece::Step::kNext}) {
    const uint64_t stride = step == Piece::Step::kNext ? access.size : 0;
    const uint64_t offset = access.offsets[first + lowest] - lowest * stride;
    bool fits = true;
    for (uint32_t bit : SetBits(mask)) {
      fits &= access.offsets[first + bit] == offset + bit * stride;
    }
    if (fits) return {offset, first, mask, step};
  }
  return {0, first, mask, Piece::Step::kScattered};
}

}  // namespace

void MadeUpAccess::Get(uint32_t lane, std::byte* bytes) const {
  std::fill_n(bytes, size, values[lane]);
}

bool MadeUpAccess::IsUniform() const {
  return std::ranges::all_of(
      values, [&](std::byte value) { return value == values[0]; });
}

void MadeUpAccess::Perform(BlockObserver& observer, const Buffer* buffer,
                           std::byte* memory) const {
  std::vector<Piece> pieces;
  for (uint32_t chunk : SetBits(lanes.Chunks())) {
    pieces.push_back(PieceOf(*this, chunk));
  }
  const bool is_store = site.kind == AccessKind::kStore;
  Access access{.site = &site,
                .buffer = buffer,
                .memory = memory,
                .size = size,
                .lanes = &lanes,
                .all_lanes = lanes.Count() == offsets.size(),
                .begin = UINT64_MAX,
                .pieces = pieces,
                .affine = affine ? &*affine : nullptr,
                .offsets = affine ? nullptr : offsets.data(),
                .values = is_store ? this : nullptr};
  lanes.ForEach([&](uint32_t lane) {
    access.begin = std::min(access.begin, offsets[lane]);
    access.end = std::max(access.end, offsets[lane] + size);
  });
  observer.BeforeAccess(access);
  if (is_store) {
    lanes.ForEach([&](uint32_t lane) { Get(lane, memory + offsets[lane]); });
  }
  if (site.strong || (is_store && buffer != nullptr)) {
    observer.AfterAccess(access);
  }
}

}  // namespace mgpu::sim::kernel

#include "sim/ptx/isa/async/box.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "runtime/result.h"
#include "sim/ptx/isa/async/swizzle.h"
#include "sim/ptx/isa/async/tensor_map.h"

namespace mgpu::sim::ptx {
namespace {

// More than any block's shared memory.
constexpr uint64_t kMaxTileBytes = 256 * 1024;

using Counts = std::array<uint32_t, TensorMap::kMaxRank>;

// Adds the part inside the tensor of `count` units from `first` on, in the row
// at `address`.
void AddRun(const TensorMap& map, uint64_t address, uint32_t offset,
            int64_t first, uint32_t count, uint32_t unit, Box& box) {
  const int64_t begin = std::max<int64_t>(first, 0);
  const int64_t end = std::min<int64_t>(first + count, map.sizes[0]);
  if (begin >= end) return;
  box.runs.push_back({address + begin * unit,
                      static_cast<uint32_t>(offset + (begin - first) * unit),
                      static_cast<uint32_t>((end - begin) * unit)});
}

}  // namespace

Result<Box> PlaceBox(const TensorMap& map, const Coordinates& corner,
                     bool is_store) {
  // With interleaving, dimension 0 counts groups of channels, and a box has
  // only one slice of them. Without, it has no stride.
  const bool interleaved = map.interleave != 0;
  const uint32_t unit = interleaved ? 16 * map.interleave : SizeOf(map.type);
  const uint32_t first_step = interleaved ? map.element_strides[0] : 1;
  Counts counts = {(map.box[0] + first_step - 1) / first_step};
  uint64_t rows = 1;
  for (int i = 1; i < map.rank; ++i) {
    const uint32_t step = map.element_strides[i];
    counts[i] =
        interleaved && i == map.rank - 2 ? 1 : (map.box[i] + step - 1) / step;
    rows *= counts[i];
  }
  Box box = {.rows = static_cast<uint32_t>(rows),
             .row_bytes = counts[0] * unit};
  box.pitch = interleaved ? box.row_bytes
                          : std::max(box.row_bytes, map.swizzle_bytes());
  if (rows * box.pitch > kMaxTileBytes) {
    return Fail(Kind::kOutOfBounds,
                "a tensor copy's box takes {} bytes of shared memory",
                rows * box.pitch);
  }
  if (int64_t{corner[0]} * unit % kChunkBytes != 0) {
    return Fail(
        Kind::kMisaligned,
        "a tensor copy starts at element {} of its rows, which is not a "
        "multiple of 16 bytes",
        corner[0]);
  }
  if (is_store && std::ranges::min(corner) < 0) {
    return Fail(Kind::kInvalidArgument,
                "a tensor store has the negative coordinate {}",
                std::ranges::min(corner));
  }

  for (uint32_t row = 0; row < box.rows; ++row) {
    uint64_t address = map.address;
    bool inside = true;
    for (uint32_t i = 1, rest = row; i < map.rank; rest /= counts[i++]) {
      const uint64_t index =
          int64_t{corner[i]} + rest % counts[i] * map.element_strides[i];
      inside = inside && index < map.sizes[i];
      address += index * map.byte_strides[i - 1];
    }
    const uint32_t run = first_step == 1 ? counts[0] : 1;
    for (uint32_t i = 0; inside && i < counts[0]; i += run) {
      AddRun(map, address, row * box.row_bytes + i * unit,
             int64_t{corner[0]} + i * first_step, run, unit, box);
    }
  }
  // A store writes whole chunks, even past the end of a row.
  for (Box::Run& run : box.runs) {
    if (is_store) run.size = (run.size + kChunkBytes - 1) & ~(kChunkBytes - 1);
  }
  return box;
}

}  // namespace mgpu::sim::ptx

// The geometry of a tensor copy: which bytes of a tensor go where in a tile.

#ifndef MGPU_SIM_PTX_ISA_ASYNC_BOX_H_
#define MGPU_SIM_PTX_ISA_ASYNC_BOX_H_

#include <array>
#include <cstdint>
#include <vector>

#include "runtime/result.h"
#include "sim/ptx/isa/async/tensor_map.h"

namespace mgpu::sim::ptx {

using Coordinates = std::array<int32_t, TensorMap::kMaxRank>;

// A box is a list of rows. In shared memory they follow each other at `pitch`
// bytes, and are then swizzled.
struct Box {
  // Bytes of the box that are inside the tensor and contiguous there.
  struct Run {
    uint64_t address;
    uint32_t offset;  // In the rows, if they were packed.
    uint32_t size;
  };

  uint32_t bytes() const { return rows * row_bytes; }

  uint32_t rows = 0;
  uint32_t row_bytes = 0;  // A multiple of 16.
  uint32_t pitch = 0;
  std::vector<Run> runs;
};

// Places the box of a valid `map` at `corner`. Fails where the hardware faults.
Result<Box> PlaceBox(const TensorMap& map, const Coordinates& corner,
                     bool is_store);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_ASYNC_BOX_H_

// The shared memory of a launch's blocks, divided for quick tests.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_SHARED_LAYOUT_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_SHARED_LAYOUT_H_

#include <bit>
#include <cstdint>

#include "sim/check/shadow/line.h"

namespace mgpu::sim::kernel {

// Bit i stands for region i.
using Regions = uint64_t;

// At most 64 regions, of a whole number of lines each.
class SharedLayout {
 public:
  explicit SharedLayout(uint32_t bytes)
      : line_shift_(std::bit_width(bytes / (64 * kLineBytes))),
        lines_(((bytes / kLineBytes >> line_shift_) + 1) << line_shift_) {}

  // Of all the regions together.
  uint32_t lines() const { return lines_; }
  uint32_t region_lines() const { return 1U << line_shift_; }

  // `range` is not empty.
  Regions RegionsOf(ByteRange range) const {
    const uint64_t first = range.begin / kLineBytes >> line_shift_;
    const uint64_t last =
        std::min<uint64_t>((range.end - 1) / kLineBytes, lines_ - 1) >>
        line_shift_;
    return FirstBytes(last + 1) >> first << first;
  }

 private:
  uint32_t line_shift_;
  uint32_t lines_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_SHARED_LAYOUT_H_

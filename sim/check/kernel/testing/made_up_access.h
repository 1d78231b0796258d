// Describes accesses to an observer as the machine would, without a kernel.

#ifndef MGPU_SIM_CHECK_KERNEL_TESTING_MADE_UP_ACCESS_H_
#define MGPU_SIM_CHECK_KERNEL_TESTING_MADE_UP_ACCESS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim::kernel {

struct MadeUpAccess final : StoredValues {
  void Get(uint32_t lane, std::byte* bytes) const override;
  bool IsUniform() const override;

  // Tells `observer` of the access, and makes it if it is a store. `memory` is
  // the buffer's bytes, or shared memory if there is no buffer.
  void Perform(BlockObserver& observer, const Buffer* buffer,
               std::byte* memory) const;

  AccessSite site;
  uint32_t size = 0;
  LaneMask lanes;  // Not empty.
  // For each of the block's threads. A lane stores its value to each byte.
  std::vector<uint64_t> offsets;
  std::vector<std::byte> values;
  std::optional<Affine> affine;  // Agrees with `offsets`.
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_TESTING_MADE_UP_ACCESS_H_

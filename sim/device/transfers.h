// Copies, fills and frees: their arguments checked, and their work.

#ifndef MGPU_SIM_DEVICE_TRANSFERS_H_
#define MGPU_SIM_DEVICE_TRANSFERS_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "runtime/result.h"
#include "sim/device/profile.h"
#include "sim/memory/buffer.h"
#include "sim/stream/engine.h"
#include "sim/stream/work.h"

namespace mgpu::sim {

// All are for the holder of the engine's lock. No size is 0.

struct PlannedCopy {
  std::unique_ptr<Work> work;
  bool host_waits = false;  // By rule V1 or V2.
};

// Host memory that is freed before the queued copy or fill runs is a finding.
Result<PlannedCopy> PlanCopy(Engine& engine, const ProfileRules& rules,
                             void* to, const void* from, size_t bytes);

Result<std::unique_ptr<Work>> PlanFill(Engine& engine, void* to, uint32_t value,
                                       size_t element_bytes, size_t count);

// The place of a free in its stream. It does nothing, but checkers see it.
std::unique_ptr<Work> PlanFree(Engine& engine, Buffer& buffer);

// Fails unless the program may read, or write, that much of its own memory.
Status CheckHostRange(const void* address, uint64_t bytes, bool is_write);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_DEVICE_TRANSFERS_H_

// What the blocks of one launch share. It does not change while they run.

#ifndef MGPU_SIM_MACHINE_LAUNCH_CONTEXT_H_
#define MGPU_SIM_MACHINE_LAUNCH_CONTEXT_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/call.h"
#include "runtime/finding.h"
#include "sim/kernel/observer.h"
#include "sim/machine/code.h"

namespace mgpu::sim {

class MemoryView;

// What all launches share.
struct DeviceState {
  std::FILE* output = nullptr;
  // Simulated time. It passes only when a kernel reads it or sleeps, so that
  // runs repeat.
  std::atomic<uint64_t> nanoseconds = 0;
  // Held for what the host cannot do atomically: 128-bit atomics, and `free`.
  std::mutex mutex;
};

// The variables of one load of a module.
struct ModuleData {
  int device = 0;
  std::vector<Buffer*> globals;       // For each variable, its buffer or null.
  std::span<const Region> constants;  // In order of address.
  std::vector<std::byte> constant_memory;  // Indexed by constant address.
};

// The findings that do not end a launch: one for each op that has any.
struct FindingLog {
  FindingSink* sink = nullptr;
  std::mutex mutex;
  std::vector<const Op*> ops;
};

struct LaunchContext {
  const Code* code = nullptr;
  std::shared_ptr<const ModuleData> module;
  LaunchInfo info;
  uint32_t dynamic_shared_bytes = 0;
  bool explicit_cluster = false;
  uint64_t number = 0;  // Counts launches from 1.
  // In a cooperative launch, the words at which the whole grid meets. Else 0.
  uint64_t grid_workspace = 0;
  // Whether other workers may be running blocks. It changes while none does.
  bool helped = false;

  std::span<const std::byte> arguments;
  const MemoryView* memory = nullptr;
  DeviceState* device = nullptr;
  FindingLog* log = nullptr;
  Call call;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_LAUNCH_CONTEXT_H_

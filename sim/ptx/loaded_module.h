// One load of a module: its variables, on a device.

#ifndef MGPU_SIM_PTX_LOADED_MODULE_H_
#define MGPU_SIM_PTX_LOADED_MODULE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/call.h"
#include "runtime/result.h"
#include "sim/memory/buffer.h"
#include "sim/memory/memory.h"
#include "sim/ptx/program.h"

namespace mgpu::sim::exec {

// Launches share it, so it lasts until the last has ended. Thread-safe.
class LoadedModule {
 public:
  // Makes a kModuleData buffer for each global variable, and gives every byte
  // its initial value. Fails with kOutOfMemory, or with kInvalidArgument if
  // constant memory is too large. `memory` outlives the module.
  static Result<std::shared_ptr<const LoadedModule>> Load(
      std::shared_ptr<const Program> program, Memory& memory, int device,
      const Call& call);
  ~LoadedModule();

  const Program& program() const { return *program_; }
  int device() const { return device_; }

  // For each of the module's variables, its buffer, or null if it has none.
  std::span<Buffer* const> buffers() const { return buffers_; }
  // Indexed by constant address.
  const std::byte* constant_memory() const { return constant_memory_.data(); }

 private:
  LoadedModule(std::shared_ptr<const Program> program, Memory& memory,
               int device);
  void Initialize(uint32_t variable, std::span<const uint64_t> addresses);

  const std::shared_ptr<const Program> program_;
  Memory& memory_;
  const int device_;
  std::vector<Buffer*> buffers_;
  std::vector<std::byte> constant_memory_;
};

}  // namespace mgpu::sim::exec

#endif  // MGPU_SIM_PTX_LOADED_MODULE_H_

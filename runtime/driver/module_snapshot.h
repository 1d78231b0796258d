// All in which a module that has been used can differ from a new one.

#ifndef MGPU_RUNTIME_DRIVER_MODULE_SNAPSHOT_H_
#define MGPU_RUNTIME_DRIVER_MODULE_SNAPSHOT_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/driver/driver.h"
#include "runtime/image/image.h"

namespace mgpu::driver {

class ModuleSnapshot {
 public:
  // Past these, loading the module again is about as quick as restoring it.
  static constexpr size_t kMaxKernels = 16;
  static constexpr size_t kMaxVariables = 8;
  static constexpr size_t kMaxVariableBytes = size_t{64} << 10;  // In all.

  // Reads the variables and the kernels' attributes of a module that has just
  // been loaded from `image`. Gives nothing if any is out of reach, or past a
  // limit.
  static std::optional<ModuleSnapshot> Take(PoolSupport& driver,
                                            MgpuModule module,
                                            const Image& image);

  // Whether the module, which must be idle, is now as good as new.
  bool Restore(PoolSupport& driver, MgpuModule module) const;

 private:
  struct Variable {
    void* address;
    std::vector<std::byte> value;
  };

  std::vector<int> attributes_;
  std::vector<Variable> variables_;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_MODULE_SNAPSHOT_H_

// The first values of a module's variables.

#ifndef MGPU_RUNTIME_DRIVER_MODULE_SNAPSHOT_H_
#define MGPU_RUNTIME_DRIVER_MODULE_SNAPSHOT_H_

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/driver/driver.h"
#include "runtime/result.h"

namespace mgpu::driver {

class ModuleSnapshot {
 public:
  // Past these, loading the module again is no slower than restoring it.
  static constexpr size_t kMaxVariables = 8;
  static constexpr size_t kMaxVariableBytes = size_t{64} << 10;

  // Reads the variables `names` of a module that has not run yet. Gives nothing
  // if one cannot be found or read, or past a limit.
  static std::optional<ModuleSnapshot> Take(Driver& driver, MgpuModule module,
                                            const std::set<std::string>& names);

  // Writes the values back, and returns when any stream would see them.
  Status Restore(Driver& driver) const;

 private:
  struct Variable {
    void* address;
    std::vector<std::byte> value;
  };

  std::vector<Variable> variables_;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_MODULE_SNAPSHOT_H_

// A loaded module, whatever its kernels are written in.

#ifndef MGPU_SIM_KERNEL_MODULE_H_
#define MGPU_SIM_KERNEL_MODULE_H_

#include <memory>
#include <string_view>

#include "runtime/backend.h"
#include "runtime/result.h"
#include "sim/ptx/interpreter.h"

namespace mgpu::sim {

// It keeps all that it needs of its module.
class Function : public std::enable_shared_from_this<Function> {
 public:
  virtual ~Function() = default;

  virtual std::string_view name() const = 0;
  // Checks `config` and copies the arguments. The launch may refer to this.
  virtual Result<std::unique_ptr<exec::Launch>> Prepare(
      const LaunchConfig& config) const = 0;
};

class Module {
 public:
  virtual ~Module() = default;

  // Fails with kInvalidArgument if there is no such kernel.
  virtual Result<std::shared_ptr<Function>> Find(
      std::string_view name) const = 0;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_KERNEL_MODULE_H_

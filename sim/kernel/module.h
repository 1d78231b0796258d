// What the device knows of kernels: a front end loads an image as a module,
// whose functions prepare launches.

#ifndef MGPU_SIM_KERNEL_MODULE_H_
#define MGPU_SIM_KERNEL_MODULE_H_

#include <memory>
#include <string_view>

#include "runtime/backend.h"
#include "runtime/result.h"
#include "sim/kernel/launch.h"

namespace mgpu::sim {

// It keeps all that it needs of its module.
class Function : public std::enable_shared_from_this<Function> {
 public:
  virtual ~Function() = default;

  virtual std::string_view name() const = 0;
  // Checks `config` and copies the arguments. Fails with kInvalidArgument for
  // what a driver would refuse, and with kUnsupported if the kernel can reach
  // something that is not built. The launch may refer to this. Thread-safe.
  virtual Result<std::unique_ptr<Launch>> Prepare(
      const LaunchConfig& config) const = 0;
};

class Module {
 public:
  virtual ~Module() = default;

  // Fails with kInvalidArgument if there is no such kernel.
  virtual Result<std::shared_ptr<Function>> Find(
      std::string_view name) const = 0;
};

// A loader for one format of image. It outlives its modules. Thread-safe.
class FrontEnd {
 public:
  virtual ~FrontEnd() = default;

  // `image.data` may be any pointer.
  virtual bool Recognizes(const ModuleImage& image) const = 0;
  // For an image that it recognizes. The module's variables are on `device`.
  virtual Result<std::unique_ptr<Module>> Load(const ModuleImage& image,
                                               int device) = 0;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_KERNEL_MODULE_H_

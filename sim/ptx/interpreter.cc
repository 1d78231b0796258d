#include "sim/ptx/interpreter.h"

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "sim/machine/grid.h"
#include "sim/machine/simd/simd.h"
#include "sim/ptx/launch_checks.h"

namespace mgpu::sim::exec {

Interpreter::Interpreter(const Options& options, std::FILE* output)
    : simd_(options.simd),
      machine_(std::make_unique<Machine>(ThreadCount(options))) {
  machine_->device.output = output;
}

Interpreter::~Interpreter() = default;

Result<std::shared_ptr<const Program>> Interpreter::Compile(
    std::shared_ptr<const ptx::Module> module) const {
  MGPU_ASSIGN_OR_RETURN(const VectorOps* vectors, FindVectorOps(simd_));
  return std::make_shared<const Program>(std::move(module), *vectors);
}

Result<std::unique_ptr<Launch>> Interpreter::Prepare(
    std::shared_ptr<const LoadedModule> module, const Kernel& kernel,
    const LaunchConfig& config, const Call& call) {
  MGPU_ASSIGN_OR_RETURN(const Code* code, kernel.code());
  MGPU_ASSIGN_OR_RETURN(LaunchContext context,
                        ShapeLaunch(kernel.function(), *code, config));
  MGPU_ASSIGN_OR_RETURN(
      std::vector<std::byte> arguments,
      CopyArguments(*code->module, kernel.function(), config));
  context.call = call;
  return std::make_unique<Grid>(*machine_, std::move(module),
                                std::move(context), std::move(arguments),
                                config.cooperative);
}

}  // namespace mgpu::sim::exec

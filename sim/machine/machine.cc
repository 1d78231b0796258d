#include "sim/machine/machine.h"

#include <string>
#include <utility>
#include <vector>

#include "runtime/call.h"
#include "sim/kernel/launch_arguments.h"
#include "sim/kernel/launch_limits.h"
#include "sim/machine/grid.h"
#include "sim/machine/simd/simd.h"
#include "support/format.h"

namespace mgpu::sim {

Machine::Machine(const Options& options, std::FILE* output)
    : simd_(options.simd),
      state_(std::make_unique<MachineState>(ThreadCount(options))) {
  state_->device.output = output;
}

Machine::~Machine() = default;

Result<const VectorOps*> Machine::vectors() const {
  return FindVectorOps(simd_);
}

Result<std::unique_ptr<Launch>> Machine::Prepare(
    const Code& code, std::shared_ptr<const ModuleData> module,
    const LaunchConfig& config) {
  const Chip& chip = *code.chip;
  const std::string& name = code.info->name;
  MGPU_RETURN_IF_ERROR(CheckLaunchLimits(chip, config));
  const auto dynamic_bytes = static_cast<uint32_t>(config.shared_bytes);
  if (code.static_shared_bytes + dynamic_bytes > chip.max_shared_bytes) {
    return Fail(Kind::kInvalidArgument,
                "kernel {} has {} bytes of static and {} of dynamic shared "
                "memory, and "
                "the limit is {} in all",
                QuotedSymbol(name), code.static_shared_bytes, dynamic_bytes,
                chip.max_shared_bytes)
        .WithAdvice(AdviceOnChip(chip));
  }
  LaunchContext launch{.code = &code,
                       .module = std::move(module),
                       .dynamic_shared_bytes = dynamic_bytes,
                       .explicit_cluster = config.cluster.has_value(),
                       .call = CurrentCall()};
  launch.info = {
      .kernel = code.info,
      .grid = ToIndex3(config.grid),
      .block = ToIndex3(config.block),
      .cluster = ToIndex3(config.cluster.value_or(Dim3())),
      .shared_end = code.info->dynamic_shared_address + dynamic_bytes,
      .chip = &chip};
  if (config.cooperative) {
    const uint64_t most =
        ResidentClusters(launch) * launch.info.cluster.Volume();
    if (launch.info.grid.Volume() > most) {
      return Fail(Kind::kInvalidArgument,
                  "a cooperative grid of {} has more than the {} blocks of "
                  "kernel {} "
                  "that the device holds at once",
                  DescribeSize(config.grid), most, QuotedSymbol(name))
          .WithAdvice(AdviceOnChip(chip));
    }
  }
  if (code.argument_bytes > chip.max_argument_bytes) {
    return Fail(Kind::kInvalidArgument,
                "kernel {} has {} bytes of parameters, and the limit is {}",
                QuotedSymbol(name), code.argument_bytes,
                chip.max_argument_bytes)
        .WithAdvice(AdviceOnChip(chip));
  }
  std::vector<std::byte> arguments(code.argument_bytes);
  MGPU_RETURN_IF_ERROR(CopyArguments(name, config, code.parameters, arguments));
  return std::make_unique<Grid>(*state_, std::move(launch),
                                std::move(arguments), config.cooperative);
}

}  // namespace mgpu::sim

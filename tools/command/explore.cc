#include "runtime/options.h"
#include "tools/command/subcommands.h"
#include "tools/process/failure.h"
#include "tools/program/prepare.h"

namespace mgpu::tools {

Result<ExploreOptions> CompleteExploreOptions(const ProgramSpec& spec,
                                              ExploreOptions flags) {
  MGPU_RETURN_IF_ERROR(CheckExploreOptions(flags));
  const Options options = OptionsOf(spec.settings);
  if (flags.runs > 1 && !MayBeSimulated(options)) {
    return Fail(kWrongUsage,
                "only the simulator has schedules to try\nUse --backend=sim.");
  }
  flags.seed = options.seed;
  flags.replay = options.replay;
  MGPU_ASSIGN_OR_RETURN(flags.shard, Shard::TakeFromEnvironment());
  return flags;
}

Result<int> ExploreCommand(const ProgramSpec& spec,
                           const ExploreOptions& flags) {
  MGPU_ASSIGN_OR_RETURN(const ExploreOptions options,
                        CompleteExploreOptions(spec, flags));
  MGPU_ASSIGN_OR_RETURN(const auto program, PrepareProgram(spec));
  return Explore(*program, options);
}

}  // namespace mgpu::tools

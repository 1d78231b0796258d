// `mgpu explore`.

#ifndef MGPU_TOOLS_COMMAND_EXPLORE_H_
#define MGPU_TOOLS_COMMAND_EXPLORE_H_

#include "runtime/result.h"
#include "tools/explore/explore.h"
#include "tools/program/spec.h"

namespace mgpu::tools {

// Adds to `flags` the seed and the schedule to replay from `spec`'s settings,
// and the shard from Bazel's variables.
Result<ExploreOptions> CompleteExploreOptions(const ProgramSpec& spec,
                                              ExploreOptions flags);

// Returns the command's exit code.
Result<int> ExploreCommand(const ProgramSpec& spec,
                           const ExploreOptions& flags);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_COMMAND_EXPLORE_H_

// `mgpu run`, `explore`, `test` and `info`. Each returns its exit code.

#ifndef MGPU_TOOLS_COMMAND_SUBCOMMANDS_H_
#define MGPU_TOOLS_COMMAND_SUBCOMMANDS_H_

#include <string>
#include <vector>

#include "runtime/result.h"
#include "tools/explore/explore.h"
#include "tools/process/environment.h"
#include "tools/program/spec.h"

namespace mgpu::tools {

struct RunFlags {
  bool print_pipeline = false;
  std::string html;
};

Result<int> RunCommand(const ProgramSpec& spec, const RunFlags& flags);

// Adds to `flags` the seed and the schedule to replay from `spec`'s settings,
// and the shard from Bazel's variables.
Result<ExploreOptions> CompleteExploreOptions(const ProgramSpec& spec,
                                              ExploreOptions flags);

Result<int> ExploreCommand(const ProgramSpec& spec,
                           const ExploreOptions& flags);

// The Bazel rule `mgpu_test` runs `mgpu test`, and docs/guides/bazel.md
// explains each field under the rule's attribute.
struct TestFlags {
  std::string expected_output;  // A file.
  std::string expected_finding;
  std::vector<std::string> expected_messages;
  ExploreOptions explore = {.runs = 1};
};

// Returns 0 if the expectations hold. If not, says why on standard error and
// returns the code that `mgpu run` or `mgpu explore` would give, or else 1.
Result<int> TestCommand(const ProgramSpec& spec, const TestFlags& flags);

// Prints the backends and their devices under `settings`, and the MLIR that
// `mlir` chooses. A missing MLIR is information, not a failure.
Result<int> InfoCommand(const Environment& settings, const std::string& mlir);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_COMMAND_SUBCOMMANDS_H_

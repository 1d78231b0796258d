// `mgpu test`, which is what the Bazel rule `mgpu_test` runs.

#ifndef MGPU_TOOLS_COMMAND_TEST_H_
#define MGPU_TOOLS_COMMAND_TEST_H_

#include <string>
#include <vector>

#include "runtime/result.h"
#include "tools/explore/explore.h"
#include "tools/program/spec.h"

namespace mgpu::tools {

// docs/guides/bazel.md explains each field under the rule's attribute.
struct TestFlags {
  std::string expected_output;  // A file.
  std::string expected_finding;
  std::vector<std::string> expected_messages;
  ExploreOptions explore = {.runs = 1};
};

// Returns 0 if the expectations hold. If not, says why on standard error and
// returns the code that `mgpu run` or `mgpu explore` would give, or else 1.
Result<int> TestCommand(const ProgramSpec& spec, const TestFlags& flags);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_COMMAND_TEST_H_

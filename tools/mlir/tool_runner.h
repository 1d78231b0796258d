// Runs the tools of a toolchain, one step of a build at a time.

#ifndef MGPU_TOOLS_MLIR_TOOL_RUNNER_H_
#define MGPU_TOOLS_MLIR_TOOL_RUNNER_H_

#include <string>
#include <string_view>
#include <vector>

#include "runtime/result.h"
#include "tools/process/environment.h"

namespace mgpu::tools {

struct ToolRunner {
  Environment environment;
  bool verbose = false;  // Print each command on standard error.

  // Returns the tool's output. Its diagnostics go to standard error, with
  // `input_name`, if any, in the place of "<stdin>".
  Result<std::string> Run(std::vector<std::string> arguments,
                          std::string_view input = "",
                          std::string_view input_name = "") const;
};

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_MLIR_TOOL_RUNNER_H_

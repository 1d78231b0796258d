// `mgpu run`.

#ifndef MGPU_TOOLS_COMMAND_RUN_H_
#define MGPU_TOOLS_COMMAND_RUN_H_

#include <string>

#include "runtime/result.h"
#include "tools/program/spec.h"

namespace mgpu::tools {

struct RunFlags {
  bool print_pipeline = false;
  std::string html;
};

// Returns the command's exit code.
Result<int> RunCommand(const ProgramSpec& spec, const RunFlags& flags);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_COMMAND_RUN_H_

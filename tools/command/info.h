// `mgpu info`.

#ifndef MGPU_TOOLS_COMMAND_INFO_H_
#define MGPU_TOOLS_COMMAND_INFO_H_

#include <string>

#include "runtime/result.h"
#include "tools/process/environment.h"

namespace mgpu::tools {

// Prints the backends and their devices under `settings`, and the MLIR that
// `mlir` chooses. A missing MLIR is information, not a failure.
Result<int> InfoCommand(const Environment& settings, const std::string& mlir);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_COMMAND_INFO_H_

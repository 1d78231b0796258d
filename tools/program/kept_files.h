// The files that `--keep` leaves in the user's directory.

#ifndef MGPU_TOOLS_PROGRAM_KEPT_FILES_H_
#define MGPU_TOOLS_PROGRAM_KEPT_FILES_H_

#include <string>

#include "runtime/result.h"
#include "tools/mlir/tool_runner.h"
#include "tools/mlir/toolchain.h"
#include "tools/program/spec.h"

namespace mgpu::tools {

// Writes the lowered IR and its PTX in `spec.keep`, and returns the stem under
// which to compile there. Writes nothing if one of those files, the compiler's
// included, would damage another.
Result<std::string> KeepLowered(const ProgramSpec& spec,
                                const std::string& lowered,
                                const Toolchain& toolchain,
                                const ToolRunner& runner);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROGRAM_KEPT_FILES_H_

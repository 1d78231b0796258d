// Builds a .mlir file into something that can be started many times.

#ifndef MGPU_TOOLS_PROGRAM_BUILD_FILE_H_
#define MGPU_TOOLS_PROGRAM_BUILD_FILE_H_

#include <string>

#include "runtime/result.h"
#include "tools/process/process.h"
#include "tools/program/installation.h"
#include "tools/program/spec.h"

namespace mgpu::tools {

// Lowers, instruments and links `spec.file` in `spec.keep`, or else in
// `scratch`, and returns the command that runs it. `for_tools` is the
// environment of MLIR's tools.
Result<Command> BuildFile(const ProgramSpec& spec,
                          const Installation& installation,
                          const std::string& scratch,
                          const Environment& for_tools);

// The default pipeline that `BuildFile` would run.
Result<std::string> PipelineOfFile(const ProgramSpec& spec,
                                   const Environment& for_tools);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROGRAM_BUILD_FILE_H_

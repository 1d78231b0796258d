// From what the user asked for to a `Program`.

#ifndef MGPU_TOOLS_PROGRAM_PREPARE_H_
#define MGPU_TOOLS_PROGRAM_PREPARE_H_

#include <memory>
#include <string>

#include "runtime/result.h"
#include "tools/program/program.h"
#include "tools/program/spec.h"

namespace mgpu::tools {

// Builds a file once; MLIR's diagnostics go to standard error. The program owns
// its temporary files.
Result<std::unique_ptr<Program>> PrepareProgram(const ProgramSpec& spec);

// The default pipeline that `PrepareProgram` would run on `spec.file`.
Result<std::string> PipelineOf(const ProgramSpec& spec);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROGRAM_PREPARE_H_

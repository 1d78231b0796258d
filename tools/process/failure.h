// How the mgpu command fails, and the exit code that each failure leads to.

#ifndef MGPU_TOOLS_PROCESS_FAILURE_H_
#define MGPU_TOOLS_PROCESS_FAILURE_H_

#include "runtime/kind.h"
#include "runtime/result.h"

namespace mgpu::tools {

// The user named something that is wrong or missing.
inline constexpr Kind kWrongUsage = Kind::kInvalidArgument;
// Something that mgpu needs is not installed, or is not supported.
inline constexpr Kind kUnavailable = Kind::kUnsupported;
// Another tool or the operating system failed.
inline constexpr Kind kToolFailed = Kind::kDriverError;

constexpr int ExitCodeFor(Kind kind) {
  if (kind == kWrongUsage) return kExitUsage;
  if (kind == kUnavailable) return kExitUnsupported;
  return 1;  // As MLIR's and LLVM's tools exit.
}

// Prints "mgpu: error: MESSAGE" on standard error, further lines indented.
void PrintError(const Error& error);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROCESS_FAILURE_H_

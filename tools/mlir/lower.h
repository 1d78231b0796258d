// Takes an MLIR file down to the LLVM dialect and PTX, with stock `mlir-opt`.

#ifndef MGPU_TOOLS_MLIR_LOWER_H_
#define MGPU_TOOLS_MLIR_LOWER_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/result.h"
#include "tools/mlir/survey.h"
#include "tools/mlir/toolchain.h"

namespace mgpu::tools {

struct LoweringOptions {
  // Each is one run of `mlir-opt`: its flags, or a `builtin.module(...)`. The
  // default pipeline then lowers whatever they leave.
  std::vector<std::string> pipelines;
  std::string chip;
  std::string features;
  bool for_simulator = false;
  bool check_indices = false;
  bool check_host_indices = false;  // As well as those in kernels.
};

// All that is settled before the default pipeline runs.
struct LoweringPlan {
  std::string generic_ir;  // Its symbols have their `PortableName`s.
  Survey survey;           // Of the module as the user wrote it.
  std::string pipeline;
  bool for_simulator = false;
};

// Parses `file` ("-" is standard input) and runs the user's pipelines. Warns on
// standard error of functions that mix operations with and without tokens.
Result<LoweringPlan> PlanLowering(const std::string& file,
                                  const LoweringOptions& options,
                                  const Toolchain& toolchain);

// Returns the module in the LLVM dialect, generic and with its locations. Fails
// by name on operations that are left over.
Result<std::string> Lower(const LoweringPlan& plan, Toolchain toolchain);

// The same module in the syntax that people read.
Result<std::string> InCustomForm(std::string_view generic_ir,
                                 const Toolchain& toolchain);

// The PTX of each `gpu.binary` that holds some as text, by the binary's name.
std::map<std::string, std::string> ExtractPtx(std::string_view lowered);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_MLIR_LOWER_H_

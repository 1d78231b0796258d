// What the user asked to run, and how.

#ifndef MGPU_TOOLS_PROGRAM_SPEC_H_
#define MGPU_TOOLS_PROGRAM_SPEC_H_

#include <string>
#include <vector>

#include "runtime/options.h"
#include "runtime/report/output_file.h"
#include "runtime/result.h"
#include "tools/mlir/lower.h"
#include "tools/process/environment.h"

namespace mgpu::tools {

// docs/reference/command.md explains each field under its flag.
struct ProgramSpec {
  // One of these two is set.
  std::string file;
  std::vector<std::string> command;

  Environment settings;  // MGPU_* variables.
  RunFiles files;        // All that the command line and the settings name.
  bool stand_ins = false;
  bool debugger = false;
  bool verbose = false;

  // For a file.
  std::string mlir;
  LoweringOptions lowering;
  std::string entry;  // "main" if empty.
  std::vector<std::string> shared_libraries;
  bool no_instrument = false;
  std::string keep;
};

// Lays `flags` over the MGPU_* variables of this process, and those over the
// command's defaults: the simulator, with checks as errors. Fails on a value
// that libmgpu.so would refuse.
Result<Environment> ResolveSettings(const Environment& flags);

// What resolved settings mean.
Options OptionsOf(const Environment& settings);

inline bool MayBeSimulated(const Options& options) {
  return options.backend == BackendChoice::kSim ||
         options.backend == BackendChoice::kAuto;
}

// The arguments of `mgpu run` that give the same run.
std::vector<std::string> RunArguments(const ProgramSpec& spec);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROGRAM_SPEC_H_

// Finds an installed MLIR and what its output needs, and runs its tools.

#ifndef MGPU_TOOLS_MLIR_TOOLCHAIN_H_
#define MGPU_TOOLS_MLIR_TOOLCHAIN_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/result.h"
#include "tools/process/environment.h"

namespace mgpu::tools {

inline constexpr int kOldestMlir = 19;
inline constexpr int kNewestMlir = 22;

struct Toolchain {
  int version = 0;  // The major one.
  std::string mlir_opt;
  std::string mlir_translate;
  std::string opt;
  std::string llc;
  std::string linker;
  // MLIR's libraries for printing and for `async`. Debian lets only one version
  // install them, so they may be another version's.
  std::vector<std::string> support_libraries;
  // The CUDA Toolkit whose libdevice gives kernels their math, if any.
  std::optional<std::string> cuda_toolkit;

  Environment environment;  // Of its tools.
  bool verbose = false;     // Print each command on standard error.

  // Runs a tool, and returns its output. Its diagnostics go to standard error,
  // with `input_name`, if any, in the place of "<stdin>".
  Result<std::string> Run(std::vector<std::string> arguments,
                          std::string_view input = "",
                          std::string_view input_name = "") const;
};

// `choice` is a major version, or the directory or `mlir-opt` of an
// installation. If it is empty, MGPU_MLIR chooses; failing that, the first
// complete one of `InstalledMlirs` is taken.
Result<Toolchain> FindToolchain(std::string choice);

// The paths of `mlir-opt`: the one on PATH, then each version from the newest.
std::vector<std::string> InstalledMlirs();

// An `llvm-symbolizer`, preferably from `directory`. Any version serves.
std::optional<std::string> FindSymbolizer(const std::string& directory = "");

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_MLIR_TOOLCHAIN_H_

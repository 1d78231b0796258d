// Turns lowered MLIR into a shared object, with stock LLVM and the linker.

#ifndef MGPU_TOOLS_MLIR_COMPILE_H_
#define MGPU_TOOLS_MLIR_COMPILE_H_

#include <string>
#include <string_view>
#include <vector>

#include "runtime/result.h"
#include "tools/mlir/toolchain.h"

namespace mgpu::tools {

struct CompileOptions {
  // Writes STEM.ll, STEM.o and STEM.so.
  std::string stem;
  // Whether each load and store calls libmgpu_hooks.so.
  bool instrument = false;
  // Absolute paths, in the order in which symbols are looked up.
  std::vector<std::string> libraries;
};

// Returns the path of the shared object.
Result<std::string> Compile(std::string_view lowered,
                            const CompileOptions& options,
                            const Toolchain& toolchain);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_MLIR_COMPILE_H_

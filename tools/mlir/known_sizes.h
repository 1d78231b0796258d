// Carries a kernel's `known_grid_size` and `known_block_size` into its PTX,
// where the simulator holds each launch to them. MLIR's lowering drops the
// first, and keeps only the product of the second.

#ifndef MGPU_TOOLS_MLIR_KNOWN_SIZES_H_
#define MGPU_TOOLS_MLIR_KNOWN_SIZES_H_

#include <string>
#include <string_view>

namespace mgpu::tools {

// Returns `lowered` with a `.pragma` on each kernel that has such an attribute
// in `source`. Both are generic IR. The PTX keeps its line numbers.
std::string WithKnownSizes(std::string_view lowered, std::string_view source);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_MLIR_KNOWN_SIZES_H_

// Checks a kernel's indices against their memrefs' dimensions, which PTX no
// longer knows.

#ifndef MGPU_TOOLS_MLIR_INDEX_CHECKS_H_
#define MGPU_TOOLS_MLIR_INDEX_CHECKS_H_

#include <string>
#include <string_view>

namespace mgpu::tools {

// Gives each scalar access in a kernel a `trap` for each of its indices, in the
// form that the simulator reports as out of bounds
// (sim/ptx/isa/simt/control.cc). Vector accesses get none, since MLIR lets them
// pass the end of a dimension.
std::string WithIndexChecks(std::string_view generic_ir);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_MLIR_INDEX_CHECKS_H_

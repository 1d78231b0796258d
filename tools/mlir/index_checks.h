// Checks indices against their memrefs' dimensions, which compiled code no
// longer knows.

#ifndef MGPU_TOOLS_MLIR_INDEX_CHECKS_H_
#define MGPU_TOOLS_MLIR_INDEX_CHECKS_H_

#include <string>
#include <string_view>

namespace mgpu::tools {

// Gives each access in a kernel a `trap` for each of its indices, in the form
// that the simulator reports as out of bounds (sim/ptx/isa/simt/control.cc).
// With `on_host`, the host's accesses call `mgpuCheckHostIndex`. What MLIR lets
// pass the end of a dimension is not checked: a `vector.load`'s later elements,
// and a transfer that is masked or not `in_bounds`.
std::string WithIndexChecks(std::string_view generic_ir, bool on_host);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_MLIR_INDEX_CHECKS_H_

// The part of docs/reference/instructions.md that comes from the decoder's
// registry.

#ifndef MGPU_SIM_PTX_ISA_MANUAL_TABLE_H_
#define MGPU_SIM_PTX_ISA_MANUAL_TABLE_H_

#include <string>
#include <string_view>

#include "runtime/result.h"

namespace mgpu::sim::ptx {

// Relative to the workspace.
inline constexpr char kManualPath[] = "docs/reference/instructions.md";

// Returns `page` with all that follows its marker line written anew. Fails if
// it has no such line.
Result<std::string> WithCurrentTables(std::string_view page);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_MANUAL_TABLE_H_

// Stand-ins for the CUDA Toolkit's `ptxas` and `fatbinary`. They pass the PTX
// on as text, which libmgpu.so loads in the place of a cubin or a fatbin.

#ifndef MGPU_TOOLS_PROGRAM_STAND_INS_H_
#define MGPU_TOOLS_PROGRAM_STAND_INS_H_

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "runtime/result.h"

namespace mgpu::tools {

// The mgpu command acts as one of these when a link gives it that name.
inline constexpr std::array<std::string_view, 2> kStandIns = {"ptxas",
                                                              "fatbinary"};

// `arguments` are those that MLIR would give the real tool.
Status RunStandIn(std::string_view name,
                  std::span<const std::string> arguments);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROGRAM_STAND_INS_H_

// Which instructions a module's `.target` and `.version` allow.

#ifndef MGPU_SIM_PTX_PARSE_TARGET_H_
#define MGPU_SIM_PTX_PARSE_TARGET_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

// Reads the first few digits of "8.0" or "sm_90a" as one number.
uint32_t DigitsOf(std::string_view text);

// Says what `instruction` needs, if it is too new for the module. A driver
// refuses such a module, however new its GPU is.
std::optional<std::string> FindUnmetNeed(const Module& module,
                                         const Instruction& instruction);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_TARGET_H_

// The words that PTX defines, whether or not the simulator implements them. A
// word outside them is a mistake, not a missing feature.

#ifndef MGPU_SIM_PTX_PARSE_VOCABULARY_H_
#define MGPU_SIM_PTX_PARSE_VOCABULARY_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {

// The newest ISA whose words are all known, as Module::version.
inline constexpr uint32_t kNewestKnownVersion = 90;

bool IsOpcode(std::string_view word);

// Those whose registers may carry a selector or a minus sign.
bool IsVideoOpcode(std::string_view word);

// Takes the name with its component: "%tid.x".
bool IsSpecialRegister(std::string_view word);
bool IsSpecialVector(std::string_view name);  // Like "%tid".
Type SpecialRegisterType(std::string_view word);

// Which instructions a module's `.target` and `.version` allow.

// Reads the first few digits of "8.0" or "sm_90a" as one number.
uint32_t DigitsOf(std::string_view text);

// Says what `instruction` needs, if it is too new for the module. A driver
// refuses such a module, however new its GPU is.
std::optional<std::string> FindUnmetNeed(const Module& module,
                                         const Instruction& instruction);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_VOCABULARY_H_

// The words that PTX defines, whether or not the simulator implements them. A
// word outside them is a mistake, not a missing feature.

#ifndef MGPU_SIM_PTX_PARSE_VOCABULARY_H_
#define MGPU_SIM_PTX_PARSE_VOCABULARY_H_

#include <cstdint>
#include <string_view>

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

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_VOCABULARY_H_

// The special registers that keep their value while a block runs.

#ifndef MGPU_SIM_PTX_LOWER_SPECIAL_REGISTERS_H_
#define MGPU_SIM_PTX_LOWER_SPECIAL_REGISTERS_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "sim/machine/code.h"
#include "sim/machine/op.h"

namespace mgpu::sim::ptx {

// For a name such as "%tid.x".
std::optional<Origin> FindSpecial(std::string_view name);

// False for a special register that `LoadSpecial` cannot give for a bundle.
bool SuitsBundles(const Origin& origin);

// PTX's `Code::load_builtin`.
void LoadSpecial(Block& block, uint32_t special, RegisterSlot slot);

// Returns the handler that reads the clock called `name`, or null.
Handler FindClock(std::string_view name);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_LOWER_SPECIAL_REGISTERS_H_

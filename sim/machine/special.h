// The special registers that keep their value while a block runs.

#ifndef MGPU_SIM_MACHINE_SPECIAL_H_
#define MGPU_SIM_MACHINE_SPECIAL_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "sim/machine/op.h"

namespace mgpu::sim::exec {

// Returns the `Origin::index` for a name such as "%tid.x".
std::optional<uint32_t> FindSpecial(std::string_view name);
// Whether blocks of one launch have different values.
bool DependsOnPosition(uint32_t special);
// Gives the register in `slot` the value of `special`.
void LoadSpecial(Block& block, uint32_t special, RegisterSlot slot);

// Returns the handler that reads the clock called `name`, or null.
Handler FindClock(std::string_view name);

}  // namespace mgpu::sim::exec

#endif  // MGPU_SIM_MACHINE_SPECIAL_H_

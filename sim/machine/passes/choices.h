// Branches that do no more than a select: they choose between values.
//
// Compilers and math libraries branch to save work, as around a division or for
// a small argument. Like a select's, such a condition is only as much used as
// the values that it chooses.

#ifndef MGPU_SIM_MACHINE_PASSES_CHOICES_H_
#define MGPU_SIM_MACHINE_PASSES_CHOICES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/machine/passes/ir.h"

namespace mgpu::sim {

struct Choice {
  uint32_t join = 0;              // The block in which all its paths meet.
  std::vector<uint32_t> outputs;  // The live variables that they may change.
};

// Returns nothing unless `block` ends in a conditional branch whose paths meet
// again with no effect and no loop on the way. Needs the blocks in order, and
// `live_in`.
std::optional<Choice> FindChoice(const FunctionIr& function, uint32_t block);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_PASSES_CHOICES_H_

#include <bit>
#include <cstdint>

#include "sim/machine/passes/passes.h"
#include "sim/machine/passes/slice.h"
#include "sim/machine/undefined/tracker.h"

namespace mgpu::sim {

void WatchDivisions(FunctionIr& function) {
  ForEachNode(function, [&](Node& node) {
    if (node.operation != Node::Operation::kDivide) return;
    const Origin& divisor = function.values[node.inputs[1]].origin;
    if (divisor.kind == Origin::Kind::kLiteral && divisor.value != 0) return;
    node.immediate = std::bit_cast<uint64_t>(node.run);
    node.run = undefined::RunDivision;
  });
}

}  // namespace mgpu::sim

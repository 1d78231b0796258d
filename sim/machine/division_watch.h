// Follows the result of an integer division by zero, and warns if it is used.
//
// The division alone is no fault. Code that computes on whole tiles divides in
// its masked-off lanes too, and `b != 0 ? a / b : 0` may be a select. So the
// result is poison, as in LLVM: it spreads through arithmetic, and counts once
// it decides a branch or an address, is stored, or leaves its function.

#ifndef MGPU_SIM_MACHINE_DIVISION_WATCH_H_
#define MGPU_SIM_MACHINE_DIVISION_WATCH_H_

#include <cstdint>
#include <vector>

#include "sim/machine/op.h"

namespace mgpu::sim {

// The payload of an op that runs ahead of some others, and does to their poison
// what they will do to their values. Values are named by numbers of its own.
struct DivisionWatch {
  struct Step {
    enum class Kind : uint8_t {
      kSpread,  // `target` is poison where one of `sources` is.
      kUse,     // Warns where one of `sources` is.
      // These spread too, but depend on values. So only the first step can be
      // one, and the op has the inputs of the op that it stands for.
      kDivide,
      kSelect,
      kAnd,
      kOr,
    };
    Kind kind = Kind::kSpread;
    uint64_t target = 0;
    std::vector<uint64_t> sources;
  };

  std::vector<Step> steps;
  uint64_t operand_bits = 0;  // Those of input 1 that count.
};

// Until its block has divided by zero, this only looks at divisors.
const Op* RunDivisionWatch(Block& block, const Op* op);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_DIVISION_WATCH_H_

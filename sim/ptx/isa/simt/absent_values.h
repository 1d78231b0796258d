// Follows the values that shuffles took from absent lanes. Correct reductions
// take such values and drop them, so one counts only when it reaches a buffer.

#ifndef MGPU_SIM_PTX_ISA_SIMT_ABSENT_VALUES_H_
#define MGPU_SIM_PTX_ISA_SIMT_ABSENT_VALUES_H_

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/kernel/lanes.h"
#include "sim/machine/block.h"
#include "sim/machine/op.h"

namespace mgpu::sim::ptx {

// A value is followed only through instructions whose result surely depends on
// it. Any other result counts as defined.
class AbsentValues final : public BlockExtension, public OpTracer {
 public:
  // The shuffle `op` has given each active lane the value of lane
  // `sources[lane]`, which for those of `absent` took no part.
  void OnShuffle(Block& block, const Op& op, std::span<const uint32_t> sources,
                 const LaneMask& absent);
  void BeforeOp(Block& block, const Op& op) override;

 private:
  // Where an undefined value began.
  struct Cause {
    const Op* shuffle = nullptr;  // Null for a defined value.
    uint32_t lane = 0;
    uint32_t source = 0;
  };

  Cause CauseOf(RegisterSlot slot, uint32_t lane) const;
  Cause FirstCause(std::span<const RegisterSlot> slots, uint32_t lane) const;
  Cause CauseOfResult(Block& block, const Op& op, uint32_t lane) const;
  void Set(Block& block, RegisterSlot slot, std::span<const Cause> causes);
  void CheckStore(Block& block, const Op& op) const;

  // By lane, for the registers that hold an undefined value.
  std::unordered_map<RegisterSlot, std::vector<Cause>> causes_;
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_SIMT_ABSENT_VALUES_H_

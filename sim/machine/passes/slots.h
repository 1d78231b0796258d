// Maps values to slots, and reuses slots so that the register file stays small.

#ifndef MGPU_SIM_MACHINE_PASSES_SLOTS_H_
#define MGPU_SIM_MACHINE_PASSES_SLOTS_H_

#include <array>
#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "sim/machine/code.h"
#include "sim/machine/passes/ir.h"

namespace mgpu::sim {

// The `keep_bit` of every transfer register.
inline constexpr uint64_t kTransferBit = uint64_t{1} << 63;

class SlotAllocator {
 public:
  explicit SlotAllocator(std::vector<SlotInfo>& slots) : slots_(slots) {}

  // Returns the slot of each value that `function` uses. Its blocks are ordered
  // and their `live_in` is valid.
  std::vector<RegisterSlot> Allocate(FunctionIr& function, bool is_kernel);

 private:
  // Values of different uses never share a slot.
  enum Use : uint8_t { kWithinBlock, kAcrossBlocks, kIdle, kUses };
  using FreeSlots = std::array<std::vector<RegisterSlot>, 3>;  // By width.

  RegisterSlot Take(Use use, Width width);
  RegisterSlot Fixed(const ValueInfo& value);

  std::vector<SlotInfo>& slots_;
  std::array<FreeSlots, kUses> free_;
  std::map<std::tuple<Origin, Width, uint32_t>, RegisterSlot> fixed_;
  uint32_t bits_given_ = 0;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_PASSES_SLOTS_H_

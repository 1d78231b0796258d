// A decoded instruction, as the machine dispatches it.

#ifndef MGPU_SIM_MACHINE_OP_H_
#define MGPU_SIM_MACHINE_OP_H_

#include <cstdint>
#include <span>

#include "sim/kernel/source_site.h"

namespace mgpu::sim {

class Block;
struct Op;

// The index of a register in a block's register file.
using RegisterSlot = uint32_t;

// Runs an op for the block's active lanes, and returns the op to run next.
using Handler = const Op* (*)(Block & block, const Op* op);

struct Op {
  template <typename T>
  const T& payload_as() const {
    return *static_cast<const T*>(payload);
  }

  KernelLocation Locate() const {
    return source != nullptr ? source->Locate() : KernelLocation();
  }

  Handler run = nullptr;
  // The first output and the first three inputs again, one load nearer.
  RegisterSlot d = 0;
  RegisterSlot a = 0;
  RegisterSlot b = 0;
  RegisterSlot c = 0;
  uint64_t immediate = 0;
  const void* payload = nullptr;
  const Op* target = nullptr;  // Of a branch.
  // The `Register::keep_bit`s that lanes which wait before this op still need.
  uint64_t live_bits = 0;
  std::span<const RegisterSlot> outputs;
  std::span<const RegisterSlot> inputs;
  const SourceSite* source = nullptr;  // Null if it stands for no instruction.
};

// One lane's operands, each extended to 64 bits as its type says: with its sign
// for a signed integer, else with zeros. A predicate is 0 or 1. `config` is
// whatever the decoder wants the function to know, such as a rounding mode.
struct LaneOperands {
  uint64_t a = 0;
  uint64_t b = 0;
  uint64_t c = 0;
  uint64_t d = 0;
  uint64_t config = 0;
};

// Computes one lane's result, of which only the bits of the result's type
// count. It must be pure, and defined for all operands. It runs with the
// default floating-point environment.
using LaneFunction = uint64_t (*)(const LaneOperands& x);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_OP_H_

// A decoded instruction, as the machine dispatches it.

#ifndef MGPU_SIM_MACHINE_OP_H_
#define MGPU_SIM_MACHINE_OP_H_

#include <cstddef>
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

// How an op's results depend on its inputs, for following undefined values.
enum class Dataflow : uint8_t {
  kUses,      // It uses all its inputs, and its outputs are defined.
  kBranches,  // The same, to decide where lanes go.
  kMeets,     // It uses only its first input.
  kNone,      // It uses none.
  // These have a `LoadOrStore`.
  kLoads,
  kStores,
  kUpdates,
  // These can be rehearsed. They do nothing but compute their outputs, and what
  // they store, from their inputs and from what they load.
  kInLane,
  kInWave,
  kMoves,  // As kInWave, but each bit of a result is a copy of one bit.
};

struct Op {
  void SetOperands(std::span<const RegisterSlot> written,
                   std::span<const RegisterSlot> read) {
    const auto at = [](std::span<const RegisterSlot> slots, size_t i) {
      return i < slots.size() ? slots[i] : 0;
    };
    outputs = written;
    inputs = read;
    d = at(written, 0);
    a = at(read, 0);
    b = at(read, 1);
    c = at(read, 2);
  }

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
  Dataflow dataflow = Dataflow::kUses;
  uint32_t site = 0;  // The id of its `AccessSite`, three loads nearer.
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

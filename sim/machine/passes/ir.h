// A function between decoding and linking: basic blocks of nodes on any number
// of virtual registers. Each node becomes one op.

#ifndef MGPU_SIM_MACHINE_PASSES_IR_H_
#define MGPU_SIM_MACHINE_PASSES_IR_H_

#include <cstdint>
#include <vector>

#include "sim/kernel/observer.h"
#include "sim/machine/code.h"
#include "sim/machine/op.h"

namespace mgpu::sim {

// An index that refers to nothing.
inline constexpr uint32_t kNone = UINT32_MAX;

struct ValueInfo {
  // Whether it is an ordinary register, which the compiler may rename.
  bool is_variable() const { return !is_constant() && transfer == kNone; }
  bool is_constant() const { return origin.kind != Origin::Kind::kComputed; }

  Width width = Width::k32;
  Origin origin;
  // Calls pass values in transfer registers, which all functions share. This is
  // its number among those of its width.
  uint32_t transfer = kNone;
};

struct Node {
  enum class Role : uint8_t {
    kEffect,  // Anything that is not one of the others.
    kPure,    // Does nothing but compute one output, lane by lane.
    kCopy,    // Pure, and the output is the input.
    // Around a call that may recur. The compiler gives them the registers that
    // are live across it.
    kSave,
    kRestore,
    // The rest end their basic block.
    kWait,    // Lanes may wait before the next block. Also an exit or a return.
    kBranch,  // To the block's one target, where input 0 differs from
              // `immediate`.
    kTable,   // To one of the block's targets. The compiler makes the payload.
    kCall,    // Of function `callee`, if that is known.
  };

  // The pure operations that those who follow values must tell from the others.
  enum class Operation : uint8_t {
    kOther,
    kDivide,  // Of integers, by input 1. Also a remainder.
    kSelect,  // Input 0 where input 2 holds, else input 1.
    kAnd,     // Also a product: an input of 0 decides it.
    kOr,
  };

  bool is_pure() const { return role == Role::kPure || role == Role::kCopy; }
  bool ends_block() const { return role >= Role::kWait; }

  Handler run = nullptr;
  Role role = Role::kEffect;
  std::vector<uint32_t> outputs;  // Indices into FunctionIr::values.
  std::vector<uint32_t> inputs;
  uint64_t immediate = 0;
  const void* payload = nullptr;
  AccessSite* site = nullptr;  // Of a load, a store or an atomic.
  // An atomic that is a store if nothing reads its result.
  bool is_exchange = false;
  uint32_t callee = kNone;
  uint32_t return_site = kNone;  // Index into Code::return_sites.
  const SourceSite* source = nullptr;
  Operation operation = Operation::kOther;
  bool is_acquire_fence = false;
  // Only where its role and its site do not tell.
  Dataflow dataflow = Dataflow::kUses;
};

// The payload of a kTable node.
using JumpTable = std::vector<const Op*>;

struct BasicBlock {
  bool is_closed() const { return !nodes.empty() && nodes.back().ends_block(); }
  template <typename Visit>
  void ForEachSuccessor(Visit visit) {
    for (uint32_t& target : targets) visit(target);
    if (next != kNone) visit(next);
  }

  std::vector<Node> nodes;
  std::vector<uint32_t> targets;
  uint32_t next = kNone;  // Where lanes go that nothing sends elsewhere.
  uint32_t rank = 0;      // Its place in the module's code.
  bool in_loop = false;
  std::vector<uint32_t> live_in;  // Variables, in order.
};

struct FunctionIr {
  uint32_t index = 0;  // In the module.
  std::vector<ValueInfo> values;
  // The first is the entry; nothing jumps to it.
  std::vector<BasicBlock> blocks;
  std::vector<Node> setup;  // Of a kernel: see `Code::setup`.
  bool has_frame = false;   // Whether it has local variables.
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_PASSES_IR_H_

// Builds one function's basic blocks, and knows where its variables are.

#ifndef MGPU_SIM_PTX_LOWER_FUNCTION_BUILDER_H_
#define MGPU_SIM_PTX_LOWER_FUNCTION_BUILDER_H_

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "runtime/kind.h"
#include "sim/machine/address.h"
#include "sim/machine/passes/ir.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/kernel_builder.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

Width WidthOf(Type type);
std::vector<uint32_t> Ids(std::span<const Value> values);

// Where a function stands among those of its kernel.
struct CallPosition {
  // The functions that it can call and that can call it, in order. Empty unless
  // it is recursive.
  std::span<const uint32_t> cycle;
  uint64_t frame_base = 0;  // Its callers' local variables end here.
};

class FunctionBuilder {
 public:
  FunctionBuilder(KernelBuilder& kernel, uint32_t function,
                  const CallPosition& position);

  KernelBuilder& kernel() { return kernel_; }
  const Module& module() const { return kernel_.module(); }
  const Function& function() const { return function_; }
  const CallPosition& position() const { return position_; }
  bool is_recursive() const { return !position_.cycle.empty(); }
  FunctionIr& ir() { return ir_; }

  // Nodes and errors are in this instruction's name from now on.
  void set_instruction(const Instruction& instruction);
  AccessSite* AddSite(const AccessSite& site) {
    return kernel_.AddSite(site, source_);
  }
  void Fail(Kind kind, std::string_view reason);

  // Values.

  Value NewValue(Type type);
  Value Constant(const Origin& origin, Type type);
  Value Literal(uint64_t bits, Type type);
  // A PTX register. A .b128 one is two values of type .b64.
  Value Register(uint32_t index, uint32_t half = 0);
  // As `FindUsedBytes` gives them.
  uint8_t UsedBytes(uint32_t reg) const { return used_bytes_[reg]; }
  Value Transfer(uint32_t number, Type type);
  Value Carry();

  // Nodes.

  Node& Append(Node node);
  Node& last_node() { return ir_.blocks[current_].nodes.back(); }
  // The `VectorOp` of this spelling, which must exist and need no payload.
  void Emit(std::string_view spelling, Value target,
            std::initializer_list<Value> sources);
  Value Compute(std::string_view spelling, Type type,
                std::initializer_list<Value> sources);
  // Copies `source`, cut or extended to the width of `target` as its own type
  // says. Neither or both are predicates.
  void Move(Value target, Value source);
  // `source` with lanes as wide as `type` has.
  Value Convert(Value source, Type type);
  // A load or a store, as `site` says, of `elements` at `base + bias`. That
  // must be a multiple of their size, and of `alignment`.
  void EmitTransfer(const AccessSite& site, AddressSpace space, Value base,
                    uint64_t bias, std::span<const Value> elements,
                    uint32_t alignment = 1);
  // The part of `whole` that starts at byte `offset`, and `whole` with it
  // replaced.
  Value Extract(Value whole, uint32_t offset, Type type);
  Value Insert(Value whole, uint32_t offset, Value part);

  // Basic blocks.

  uint32_t NewBlock();
  // The block that starts at an instruction of the function.
  uint32_t BlockAt(uint32_t instruction);
  bool HasBlockAt(uint32_t instruction) const {
    return blocks_at_[instruction] != kNone;
  }
  // Goes on in `block`, which is new. Lanes fall into it, if `falls` is set.
  void Enter(uint32_t block, bool falls = true);
  // Ends the current block with `node`, and enters a new one.
  void Close(Node node, std::vector<uint32_t> targets = {}, bool falls = true);
  void Jump(uint32_t block);
  void Branch(uint32_t predicate, bool negated, uint32_t block);

  // Variables.

  // The address of a variable plus `offset`, and the state space that it is in.
  std::pair<Value, AddressSpace> AddressOf(uint32_t variable, uint64_t offset,
                                           Type type);
  // A .param that is no kernel's lives in registers, called cells: one of 32
  // bits if that is enough, else as many of 64 bits as it takes. A formal whose
  // address is taken is copied to local memory when the function starts.
  std::span<const Value> Cells(uint32_t variable);
  bool IsInCells(uint32_t variable) const;
  bool IsInLocalMemory(uint32_t variable) const {
    return locals_.contains(variable);
  }
  Value ReadCells(uint32_t variable, uint64_t offset, Type type);
  void WriteCells(uint32_t variable, uint64_t offset, Value value);

  // The room that its local variables take. A recursive function has them on
  // the stack, at `frame_pointer()`.
  uint64_t frame_bytes() const { return frame_bytes_; }
  uint64_t frame_end() const {
    return AlignUp(position_.frame_base + frame_bytes_, kFrameAlignment);
  }
  uint64_t frame_alignment() const { return frame_alignment_; }
  Value frame_pointer() const { return frame_pointer_; }
  // What a function that is no kernel keeps until it returns.
  Value return_address() const { return return_address_; }
  Value stack_mark() const { return stack_mark_; }
  bool uses_stack() const { return uses_stack_; }

 private:
  static constexpr uint64_t kFrameAlignment = 16;

  void PlaceLocals();
  void PlaceLocal(uint32_t variable);
  std::optional<Value> FindCell(uint32_t variable, uint64_t offset, Type type);

  KernelBuilder& kernel_;
  const Function& function_;
  const CallPosition position_;
  FunctionIr ir_;
  const SourceSite* source_ = nullptr;
  uint32_t current_ = 0;
  uint32_t entered_ = 0;
  std::vector<uint32_t> blocks_at_;
  const std::vector<uint8_t> used_bytes_;

  std::vector<uint32_t> registers_;  // The first value of each.
  std::map<std::pair<Origin, Width>, uint32_t> constants_;
  std::optional<Value> carry_;
  std::unordered_map<uint32_t, std::vector<Value>> cells_;
  // Each one's local address, or its offset from the frame pointer.
  std::unordered_map<uint32_t, uint64_t> locals_;
  uint64_t frame_bytes_ = 0;
  uint64_t frame_alignment_ = 1;
  bool uses_stack_ = false;
  Value frame_pointer_;
  Value return_address_;
  Value stack_mark_;
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_LOWER_FUNCTION_BUILDER_H_

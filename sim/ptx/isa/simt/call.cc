#include "sim/ptx/isa/simt/call.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/machine/launch_context.h"
#include "sim/machine/undefined/tracker.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/isa/simt/control.h"
#include "sim/ptx/isa/simt/stack.h"
#include "support/format.h"
#include "support/random.h"

namespace mgpu::sim::ptx {
namespace {

using enum Type;

// Hands out the transfer registers in order.
class Transfers {
 public:
  explicit Transfers(FunctionBuilder& builder) : builder_(builder) {}

  Value Next(Type type) {
    return builder_.Transfer(counts_[static_cast<int>(WidthOf(type))]++, type);
  }
  void Put(Value value) { builder_.Move(Next(value.type), value); }
  void Get(Value value) { builder_.Move(value, Next(value.type)); }

  // The parts of one parameter. A vector's are packed as a .param's cells are.
  void Put(std::span<const Value> parts) {
    for (size_t i = 0, count = PartsPerWord(parts); i < parts.size();
         i += count) {
      Value word = count == 1 ? parts[i] : builder_.Literal(0, WordType(parts));
      for (size_t j = 0; count > 1 && j < count; ++j) {
        word = builder_.Insert(word, j * SizeOf(parts[i].type), parts[i + j]);
      }
      Put(word);
    }
  }
  void Get(std::span<const Value> parts) {
    for (size_t i = 0, count = PartsPerWord(parts); i < parts.size();
         i += count) {
      const Value word =
          count == 1 ? parts[i] : builder_.NewValue(WordType(parts));
      Get(word);
      for (size_t j = 0; count > 1 && j < count; ++j) {
        const Type type = parts[i].type;
        builder_.Move(parts[i + j],
                      builder_.Extract(word, j * SizeOf(type), type));
      }
    }
  }

 private:
  static size_t PartsPerWord(std::span<const Value> parts) {
    return parts.empty()
               ? 1
               : std::min<size_t>(parts.size(), 8 / SizeOf(parts[0].type));
  }
  static Type WordType(std::span<const Value> parts) {
    return parts.size() * SizeOf(parts[0].type) > 4 ? kB64 : kB32;
  }

  FunctionBuilder& builder_;
  std::array<uint32_t, 3> counts_ = {};
};

void CopyToLocalMemory(FunctionBuilder& builder, uint32_t parameter) {
  const uint64_t size = builder.module().variables[parameter].size;
  const Value base = builder.AddressOf(parameter, 0, kU64).first;
  uint64_t at = 0;
  for (Type type : {kB64, kB32, kB16, kB8}) {
    for (; at + SizeOf(type) <= size; at += SizeOf(type)) {
      const Value part = builder.ReadCells(parameter, at, type);
      builder.EmitTransfer({.kind = AccessKind::kStore}, AddressSpace::kLocal,
                           base, kLocalWindow + at, {&part, 1});
    }
  }
}

const Op* RunCall(Block& block, const Op* op) {
  return block.flow().Jump(op->target);
}

const Op* RunIndirectCall(Block& block, const Op* op) {
  return JumpByValue(
      block, op, [&](uint64_t address, uint32_t lane) -> const Op* {
        const std::vector<Code::Callee>& callees = block.launch().code->callees;
        const uint64_t index = (address - kFunctionWindow) / kFunctionStride;
        const bool is_function =
            address % kFunctionStride == 0 && index < callees.size();
        if (is_function && callees[index].signature == op->immediate) {
          return callees[index].entry;
        }
        block.FailOn(
            *op, lane, Kind::kOutOfBounds,
            is_function
                ? Format(
                      "in a call of {}, which is not a function of the call's "
                      "prototype",
                      QuotedSymbol(callees[index].name))
                : Format(
                      "in a call of {:#x}, which is no function of this module",
                      address),
            "Check the function pointer.", "called");
        return nullptr;
      });
}

const Op* RunReturn(Block& block, const Op* op) {
  return JumpByValue(block, op, [&](uint64_t site, uint32_t /*lane*/) {
    return block.launch().code->return_sites[site];
  });
}

void DecodeExtern(Decoder& d, std::string_view name) {
  for (const size_t list : {0, 2}) {
    if (std::ranges::count(d.Operand(list).elements, OperandKind::kVector,
                           &Operand::kind) != 0) {
      return d.Unsupported(
          "passing a vector to or from the external function " + Quote(name) +
          " is not built");
    }
  }
  for (const Family& family : d.builder().kernel().families()) {
    if (family.decode_extern != nullptr && family.decode_extern(d, name))
      return;
  }
  const bool launches =
      name.starts_with("cuda") || name.starts_with("__cudaCDP");
  d.Unsupported(Quote(name) +
                (launches
                     ? " is part of dynamic parallelism, which is not built"
                     : " is neither defined in the module nor built in"));
}

// The registers that pass an argument or receive a result of `size` bytes.
std::vector<Value> Passed(Decoder& d, const Operand& operand, uint64_t size,
                          bool is_result) {
  if (operand.kind == OperandKind::kVariable &&
      d.builder().IsInCells(operand.index)) {
    const std::span<const Value> cells = d.builder().Cells(operand.index);
    return {cells.begin(), cells.end()};
  }
  const bool is_vector = operand.kind == OperandKind::kVector;
  const Operand& first = is_vector ? operand.elements.front() : operand;
  const size_t count = is_vector ? operand.elements.size() : 1;
  Type type = size > 8 ? kB128 : size > 4 ? kB64 : kB32;
  if (first.kind == OperandKind::kRegister) {
    type = d.builder().function().registers[first.index].type;
  } else if (first.kind == OperandKind::kFloat32 ||
             first.kind == OperandKind::kFloat64) {
    type = size > 4 ? kF64 : kF32;
  }
  const uint64_t bytes = count * SizeOf(type);
  if (is_vector ? bytes != size : (bytes + 3) / 4 != (size + 3) / 4) {
    d.Malformed("an operand does not have the size of its parameter");
  }
  if (is_result && first.kind == OperandKind::kInteger) {
    d.Malformed("its result must go to a register");
  }
  if (type == kB128) return d.Halves(operand);
  return is_result ? d.Targets(operand, type, count)
                   : d.Sources(operand, type, count);
}

void DecodeCall(Decoder& d) {
  FunctionBuilder& builder = d.builder();
  d.Take("uni");
  const std::span<const Operand> results = d.Operand(0).elements;
  const Operand& callee = d.Operand(1);
  const std::span<const Operand> arguments = d.Operand(2).elements;
  std::vector<const Op*>& sites = builder.kernel().code().return_sites;
  Node call{.run = RunCall,
            .role = Node::Role::kCall,
            .return_site = static_cast<uint32_t>(sites.size())};
  Prototype prototype;
  bool may_recur = builder.is_recursive();
  if (callee.kind == OperandKind::kFunction) {
    const Function& function = d.module().functions[callee.index];
    if (function.is_kernel) return d.Malformed("a kernel cannot be called");
    if (!function.is_defined) return DecodeExtern(d, function.name);
    prototype = d.module().PrototypeOf(function);
    call.callee = callee.index;
    may_recur =
        std::ranges::binary_search(builder.position().cycle, callee.index);
  } else {
    prototype = builder.function().prototypes[d.Operand(3).index];
    if (SizeOf(builder.function().registers[callee.index].type) < 8) {
      return d.Unsupported(
          "a function pointer of fewer than 64 bits is not built");
    }
    call.run = RunIndirectCall;
    call.inputs = {d.Source(callee, kU64).id};
    call.immediate = Signature(prototype);
  }
  if (!prototype.parameter_sizes.empty() &&
      prototype.parameter_sizes.back() == 0) {
    return d.Unsupported(
        "a parameter that is an array without a length is not built");
  }
  sites.push_back(nullptr);

  Transfers out(builder);
  out.Put(d.Constant(call.return_site, kU32));
  for (size_t i = 0; i < arguments.size(); ++i) {
    out.Put(Passed(d, arguments[i], prototype.parameter_sizes[i], false));
  }
  if (may_recur) EmitRegisterSave(builder);
  builder.Close(std::move(call));
  if (may_recur) EmitRegisterRestore(builder);
  Transfers in(builder);
  for (size_t i = 0; i < results.size(); ++i) {
    in.Get(Passed(d, results[i], prototype.result_sizes[i], true));
  }
}

void DecodeRet(Decoder& d) {
  FunctionBuilder& builder = d.builder();
  d.Take("uni");
  if (builder.function().is_kernel) return EmitExit(d);
  Transfers out(builder);
  for (uint32_t result : builder.function().results) {
    out.Put(builder.Cells(result));
  }
  if (builder.uses_stack()) EmitStackRestore(builder, builder.stack_mark());
  builder.Close({.run = RunReturn,
                 .role = Node::Role::kWait,
                 .inputs = {builder.return_address().id}},
                {}, /*falls=*/false);
}

constexpr Opcode kOpcodes[] = {
    {"call", "direct, indirect and recursive; structures and vectors by value",
     DecodeCall},
    {"ret", "anywhere", DecodeRet},
};

}  // namespace

void EmitPrologue(FunctionBuilder& builder) {
  const Function& function = builder.function();
  if (!function.is_kernel) {
    Transfers in(builder);
    in.Get(builder.return_address());
    for (uint32_t parameter : function.parameters) {
      in.Get(builder.Cells(parameter));
    }
    if (builder.uses_stack()) EmitStackSave(builder, builder.stack_mark());
  }
  if (builder.is_recursive() && builder.uses_stack()) {
    EmitAlloca(builder, builder.frame_pointer(),
               builder.Literal(builder.frame_bytes(), kU64),
               builder.frame_alignment());
  } else if (!function.is_kernel && builder.frame_bytes() != 0) {
    builder.Append({.run = undefined::RunNewFrame,
                    .inputs = {builder.Literal(builder.frame_bytes(), kU64).id},
                    .immediate = builder.position().frame_base});
  }
  for (uint32_t parameter : function.parameters) {
    if (builder.IsInLocalMemory(parameter) && !builder.kernel().failed()) {
      CopyToLocalMemory(builder, parameter);
    }
  }
  builder.Enter(builder.NewBlock());
}

uint32_t Signature(const Prototype& prototype) {
  uint64_t hash = 0;
  for (const auto* sizes :
       {&prototype.result_sizes, &prototype.parameter_sizes}) {
    hash = Mix(hash + 1) ^ sizes->size();
    for (uint64_t size : *sizes)
      hash = Mix(hash + 1) ^ std::max<uint64_t>(size, 4);
  }
  return static_cast<uint32_t>(Mix(hash)) | 1;
}

Family CallFamily() { return {"Calls", kOpcodes}; }

}  // namespace mgpu::sim::ptx

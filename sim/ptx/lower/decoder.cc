#include "sim/ptx/lower/decoder.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/machine/scalar_call.h"
#include "sim/machine/vector_ops.h"
#include "sim/machine/wave_rendezvous.h"
#include "sim/ptx/lower/function_builder.h"
#include "sim/ptx/lower/special_registers.h"
#include "sim/ptx/lower/vector_lookup.h"
#include "sim/ptx/parse/type.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

using enum Type;

// Modifiers and operands are counted in the bits of a word.
constexpr size_t kMaxItems = 64;

// Holds lanes until all of their warpgroup that have not exited are there.
class WarpgroupRendezvous : public BlockExtension {
 public:
  const Op* Arrive(Block& block, const Op* op) {
    waiting_ |= block.active();
    return Release(block, op, Settle(block));
  }

  void OnExit(Block& block) override {
    const LaneMask met = Settle(block);
    if (!met.empty()) block.flow().Wake(met);
  }

 private:
  LaneMask Settle(Block& block) {
    const LaneMask absent = block.flow().live() - waiting_;
    LaneMask met;
    for (uint32_t i = 0; i < LaneMask::kWords; i += 2) {  // 128 lanes each.
      if ((absent.word(i) | absent.word(i + 1)) != 0) continue;
      met.set_word(i, waiting_.word(i));
      met.set_word(i + 1, waiting_.word(i + 1));
    }
    waiting_ -= met;
    return met;
  }

  LaneMask waiting_;
};

const Op* RunConvergeWarpgroups(Block& block, const Op* op) {
  if (block.flow().converged()) return op + 1;
  return block.Extension<WarpgroupRendezvous>().Arrive(block, op);
}

Node::Operation OperationOf(const Instruction& instruction) {
  using enum Node::Operation;
  const std::string_view opcode = instruction.opcode;
  if (opcode == "div" || opcode == "rem") {
    return instruction.spelling.find(".f") == std::string_view::npos ? kDivide
                                                                     : kOther;
  }
  if (opcode == "selp") return kSelect;
  if (opcode == "and" || opcode == "mul") return kAnd;
  return opcode == "or" ? kOr : kOther;
}

Extender ExtenderOf(Value value) {
  return {value.type == kPred ? 1 : 8 * SizeOf(value.type),
          IsSigned(value.type) && !IsPacked(value.type)};
}

}  // namespace

Decoder::Decoder(FunctionBuilder& builder, const Instruction& instruction)
    : builder_(builder), instruction_(instruction) {
  if (instruction.modifiers.size() > kMaxItems ||
      instruction.operands.size() > kMaxItems) {
    Malformed("it has too many modifiers or operands");
  }
}

const Module& Decoder::module() const { return builder_.module(); }
Simd Decoder::simd() const { return builder_.kernel().code().vectors->level; }

template <typename Predicate>
std::optional<std::string_view> Decoder::TakeIf(Predicate matches) {
  const size_t count = std::min(instruction_.modifiers.size(), kMaxItems);
  for (size_t i = 0; i < count; ++i) {
    if ((taken_modifiers_ >> i & 1) == 0 &&
        matches(instruction_.modifiers[i])) {
      taken_modifiers_ |= uint64_t{1} << i;
      return instruction_.modifiers[i];
    }
  }
  return std::nullopt;
}

bool Decoder::Take(std::string_view modifier) {
  return TakeOneOf({modifier}).has_value();
}

void Decoder::Require(std::string_view modifier) { RequireOneOf({modifier}); }

std::optional<size_t> Decoder::TakeOneOf(
    std::initializer_list<std::string_view> choices) {
  std::optional<size_t> position;
  TakeIf([&](std::string_view modifier) {
    const auto* found = std::ranges::find(choices, modifier);
    if (found != choices.end()) position = found - choices.begin();
    return position.has_value();
  });
  return position;
}

size_t Decoder::RequireOneOf(std::initializer_list<std::string_view> choices) {
  if (const std::optional<size_t> position = TakeOneOf(choices)) {
    return *position;
  }
  std::string reason = choices.size() == 1 ? "it needs" : "it needs one of";
  for (std::string_view choice : choices) reason += Format(" .{}", choice);
  Unsupported(reason);
  return 0;
}

std::optional<std::string_view> Decoder::TakeWithPrefix(
    std::string_view prefix) {
  return TakeIf(
      [=](std::string_view modifier) { return modifier.starts_with(prefix); });
}

std::optional<std::string_view> Decoder::TakeNext() {
  return TakeWithPrefix("");
}

std::optional<Type> Decoder::TakeType() {
  std::optional<Type> type;
  TakeIf([&type](std::string_view modifier) {
    type = ParseType(modifier);
    return type.has_value();
  });
  return type;
}

Type Decoder::RequireType(std::initializer_list<Type> allowed) {
  const std::optional<Type> type = TakeType();
  if (type && std::ranges::count(allowed, *type) != 0) return *type;
  std::string reason = "its type must be one of";
  for (Type choice : allowed) reason += Format(" .{}", Name(choice));
  Unsupported(reason);
  return *allowed.begin();
}

AddressSpace Decoder::TakeSpace() {
  using enum AddressSpace;
  constexpr AddressSpace kSpaces[] = {kGlobal,        kShared, kShared,
                                      kClusterShared, kLocal,  kConst,
                                      kParam,         kParam,  kParam};
  const std::optional<size_t> position =
      TakeOneOf({"global", "shared", "shared::cta", "shared::cluster", "local",
                 "const", "param", "param::entry", "param::func"});
  return position ? kSpaces[*position] : kGeneric;
}

std::optional<MemoryScope> Decoder::TakeScope() {
  const std::optional<size_t> position =
      TakeOneOf({"cta", "cluster", "gpu", "sys"});
  if (!position) return std::nullopt;
  return static_cast<MemoryScope>(*position);
}

uint32_t Decoder::TakeVectorLength() {
  const std::optional<size_t> position = TakeOneOf({"v2", "v4", "v8"});
  return position ? 2U << *position : 1;
}

Type Decoder::RequireAnyType() {
  const std::optional<Type> type = TakeType();
  if (type && *type != Type::kOpaque) return *type;
  Malformed("it needs a type");
  return Type::kB32;
}

void Decoder::TakeCacheHints() {
  TakeOneOf({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first",
             "L1::evict_last", "L1::no_allocate"});
  TakeOneOf({"L2::evict_normal", "L2::evict_first", "L2::evict_last"});
  TakeOneOf({"L2::64B", "L2::128B", "L2::256B"});
  if (Take("L2::cache_hint")) Operand(operand_count() - 1);
}

void Decoder::TakeRest() {
  while (TakeNext()) continue;
  for (size_t i = 0; i < operand_count(); ++i) Operand(i);
}

const ptx::Operand& Decoder::Operand(size_t index) {
  static constexpr ptx::Operand kMissing;
  if (index >= std::min(operand_count(), kMaxItems)) {
    Malformed("it has too few operands");
    return kMissing;
  }
  taken_operands_ |= uint64_t{1} << index;
  return instruction_.operands[index];
}

Value Decoder::RegisterSource(const ptx::Operand& operand, Type type) {
  const RegisterDeclaration& reg = builder_.function().registers[operand.index];
  if (!operand.name.empty() || (operand.negated && type != kPred)) {
    Unsupported("this operand takes no selector and no negation");
  } else if (reg.type == kB128 &&
             (instruction_.opcode.starts_with("ld") ||
              instruction_.opcode == "st" || instruction_.opcode == "cvt")) {
    Unsupported("a narrower value in a .b128 register is not built");
  } else if ((reg.type == kPred) != (type == kPred) || reg.type == kB128 ||
             SizeOf(reg.type) < SizeOf(type)) {
    Malformed(Format("register {} is a .{}, which cannot hold a .{}",
                     Printable(reg.name), Name(reg.type), Name(type)));
  } else {
    return builder_.Register(operand.index);
  }
  return Temporary(type);
}

Value Decoder::Source(const ptx::Operand& operand, Type type) {
  if (operand.kind == OperandKind::kRegister) {
    const Value value = builder_.Convert(RegisterSource(operand, type), type);
    return operand.negated && type == kPred
               ? builder_.Compute("not.pred", kPred, {value})
               : value;
  }
  if (operand.kind == OperandKind::kInteger && type == kPred) {
    return Constant(operand.value, kPred);
  }
  if (const std::optional<uint64_t> bits = LiteralBits(operand, type)) {
    return Constant(*bits, type);
  }
  if (operand.kind == OperandKind::kSpecial &&
      (type == kPred) == (operand.name == "%is_explicit_cluster")) {
    if (const std::optional<Origin> special = FindSpecial(operand.name)) {
      return builder_.Constant(*special, type);
    }
    if (operand.name == "%reserved_smem_offset_1") {
      return Constant(builder_.kernel().ReservedSharedAddress(), type);
    }
    if (const Handler read = FindClock(operand.name)) {
      const Value time = Temporary(type);
      builder_.Append({.run = read, .outputs = {time.id}});
      return time;
    }
    Unsupported(Format("special register {} is not built", operand.name));
  } else if (operand.kind == OperandKind::kVariable && type != kPred) {
    return builder_.AddressOf(operand.index, operand.value, type).first;
  } else if (operand.kind == OperandKind::kFunction && type != kPred) {
    return Constant(kFunctionWindow + operand.index * kFunctionStride, type);
  } else {
    Malformed(Format("an operand is no value of type .{}", Name(type)));
  }
  return Constant(0, type);
}

Value Decoder::Target(const ptx::Operand& operand, Type type) {
  if (operand.kind != OperandKind::kRegister || operand.negated) {
    if (operand.kind != OperandKind::kSink) {
      Malformed("its result must go to a register");
    }
    return Temporary(type);
  }
  const Value reg = RegisterSource(operand, type);
  if (WidthOf(reg.type) == WidthOf(type)) return {reg.id, type};
  return put_off_.emplace_back(reg, Temporary(type)).second;
}

std::span<const ptx::Operand> Decoder::Elements(const ptx::Operand& operand,
                                                size_t count) {
  const std::span<const ptx::Operand> elements =
      operand.kind == OperandKind::kVector ? operand.elements
                                           : std::span(&operand, 1);
  if (elements.size() == count) return elements;
  Malformed(Format("an operand has {} elements, where {} are needed",
                   elements.size(), count));
  return {};
}

std::vector<Value> Decoder::Sources(const ptx::Operand& operand, Type type,
                                    size_t count) {
  std::vector<Value> values;
  for (const ptx::Operand& element : Elements(operand, count)) {
    values.push_back(Source(element, type));
  }
  while (values.size() < count) values.push_back(Constant(0, type));
  return values;
}

std::vector<Value> Decoder::Targets(const ptx::Operand& operand, Type type,
                                    size_t count) {
  std::vector<Value> values;
  for (const ptx::Operand& element : Elements(operand, count)) {
    values.push_back(Target(element, type));
  }
  while (values.size() < count) values.push_back(Temporary(type));
  return values;
}

std::vector<Value> Decoder::Halves(const ptx::Operand& operand) {
  if (operand.kind == OperandKind::kRegister &&
      builder_.function().registers[operand.index].type == kB128) {
    return {builder_.Register(operand.index, 0),
            builder_.Register(operand.index, 1)};
  }
  if (operand.kind == OperandKind::kInteger &&
      &operand != instruction_.operands.data()) {
    return {Constant(operand.value, kB64), Constant(0, kB64)};
  }
  if (operand.kind != OperandKind::kSink) {
    Malformed("an operand must be a .b128 register");
  }
  return {Temporary(kB64), Temporary(kB64)};
}

std::pair<Value, uint64_t> Decoder::AddressParts(const ptx::Operand& operand,
                                                 AddressSpace space) {
  if (operand.kind != OperandKind::kAddress) {
    Malformed("an operand must be an address in brackets");
    return {Constant(0, kU64), 0};
  }
  const ptx::Operand& base = operand.elements.front();
  if (base.kind == OperandKind::kVariable) {
    const auto [address, own] = builder_.AddressOf(base.index, 0, kU64);
    if (space != AddressSpace::kGeneric && WindowOf(space) != WindowOf(own)) {
      Malformed("its variable is in another state space");
    }
    return {address, WindowOf(own) + operand.value};
  }
  const uint32_t bytes =
      base.kind == OperandKind::kRegister
          ? SizeOf(builder_.function().registers[base.index].type)
          : 8;
  const uint64_t bias = WindowOf(space) + operand.value;
  if (bytes >= 4) return {Source(base, bytes == 4 ? kS32 : kU64), bias};
  const Type type = bytes == 2 ? kU16 : kU8;
  return {{builder_.Extract(Source(base, type), 0, type).id, kS32}, bias};
}

Value Decoder::Address(const ptx::Operand& operand, AddressSpace space) {
  const auto [base, bias] = AddressParts(operand, space);
  const Value wide = builder_.Convert(base, kU64);
  if (bias == 0) return wide;
  return builder_.Compute("add.s64", kU64, {wide, Constant(bias, kU64)});
}

uint64_t Decoder::Immediate(size_t index) {
  const ptx::Operand& operand = Operand(index);
  if (operand.kind == OperandKind::kInteger) return operand.value;
  Malformed("an operand must be a whole number");
  return 0;
}

Value Decoder::Argument(size_t index, Type type) {
  const std::span<const ptx::Operand> arguments = Operand(2).elements;
  if (index >= arguments.size()) {
    Malformed("the call has too few arguments");
    return Constant(0, type);
  }
  const ptx::Operand& argument = arguments[index];
  return argument.kind == OperandKind::kVariable
             ? builder_.ReadCells(argument.index, 0, type)
             : Source(argument, type);
}

Value Decoder::Returned(Type type) {
  const std::span<const ptx::Operand> results = Operand(0).elements;
  if (results.empty()) return Temporary(type);
  if (results.front().kind != OperandKind::kVariable) {
    return Target(results.front(), type);
  }
  return returned_.emplace(Temporary(type));
}

Value Decoder::Constant(uint64_t bits, Type type) {
  return builder_.Literal(bits, type);
}

Value Decoder::Temporary(Type type) { return builder_.NewValue(type); }
Value Decoder::Carry() { return builder_.Carry(); }

void Decoder::EmitScalar(LaneFunction function, Value target,
                         const std::vector<Value>& sources, uint64_t config) {
  ScalarCall call{function, config, ExtenderOf(target)};
  std::ranges::transform(sources, call.sources.begin(), ExtenderOf);
  builder_.Append({.run = RunScalarCall,
                   .role = Node::Role::kPure,
                   .outputs = {target.id},
                   .inputs = Ids(sources),
                   .payload = Keep(call)});
  last_scalar_ = ++emitted_;
}

void Decoder::EmitMove(Value target, Value source) {
  builder_.Move(target, source);
  ++emitted_;
}

void Decoder::EmitHandler(Handler handler, std::span<const Value> outputs,
                          std::span<const Value> inputs, const void* payload,
                          Dataflow dataflow) {
  builder_.Append({.run = handler,
                   .outputs = Ids(outputs),
                   .inputs = Ids(inputs),
                   .payload = payload,
                   .dataflow = dataflow});
  ++emitted_;
}

void Decoder::ConvergeWarps() {
  builder_.Close({.run = ConvergeWaves,
                  .role = Node::Role::kWait,
                  .payload = Keep(Collective{.observed = false})});
}

void Decoder::ConvergeWarpgroups() {
  builder_.Close({.run = RunConvergeWarpgroups, .role = Node::Role::kWait});
}

void Decoder::KeepAlive(std::shared_ptr<const void> payload) {
  builder_.kernel().code().payloads.push_back(std::move(payload));
}

const AccessSite* Decoder::AddSite(const AccessSite& site) {
  return builder_.AddSite(site);
}

void Decoder::Unsupported(std::string_view reason) {
  builder_.Fail(Kind::kUnsupported, reason);
}

void Decoder::Malformed(std::string_view reason) {
  builder_.Fail(Kind::kInvalidArgument, reason);
}

bool Decoder::failed() const { return builder_.kernel().failed(); }

void Decoder::Finish() {
  if (const std::optional<std::string_view> modifier = TakeNext()) {
    Unsupported(
        Format("the modifier .{} is not supported here", Printable(*modifier)));
  }
  if (static_cast<size_t>(std::popcount(taken_operands_)) < operand_count()) {
    Malformed("it has too many operands");
  }
  if (failed()) return;
  if (emitted_ == 1 && last_scalar_ == 1) {
    Node& node = builder_.last_node();
    if (node.run == RunScalarCall) {
      node.operation = OperationOf(instruction_);
      Vectorize(builder_, node.source->text);
    }
  }
  for (const auto& [to, from] : put_off_) builder_.Move(to, from);
  if (returned_) {
    builder_.WriteCells(Operand(0).elements.front().index, 0, *returned_);
  }
}

}  // namespace mgpu::sim::ptx

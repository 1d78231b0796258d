#include "sim/ptx/lower/function_builder.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "sim/machine/access_walk.h"
#include "sim/machine/vector_ops.h"
#include "sim/ptx/lower/used_bytes.h"
#include "sim/ptx/lower/vector_lookup.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

using enum Type;

constexpr uint32_t kCellBytes = 8;
constexpr SiteUnit kPtxLines = {"PTX line", "ptx_line"};

uint64_t LowBytes(uint32_t bytes) {
  return bytes >= 8 ? ~uint64_t{0} : (uint64_t{1} << 8 * bytes) - 1;
}

bool IsWide(Value value) { return WidthOf(value.type) == Width::k64; }

}  // namespace

Width WidthOf(Type type) {
  if (type == kPred) return Width::kPredicate;
  return SizeOf(type) > 4 ? Width::k64 : Width::k32;
}

std::vector<uint32_t> Ids(std::span<const Value> values) {
  std::vector<uint32_t> ids;
  ids.reserve(values.size());
  for (const Value& value : values) ids.push_back(value.id);
  return ids;
}

FunctionBuilder::FunctionBuilder(KernelBuilder& kernel, uint32_t function,
                                 const CallPosition& position)
    : kernel_(kernel),
      function_(kernel.module().functions[function]),
      position_(position),
      ir_{.index = function},
      blocks_at_(function_.instructions.size(), kNone),
      used_bytes_(FindUsedBytes(kernel.module(), function_)) {
  NewBlock();
  for (const RegisterDeclaration& reg : function_.registers) {
    registers_.push_back(NewValue(reg.type).id);
    if (reg.type == kB128) NewValue(kB64);
  }
  frame_pointer_ = NewValue(kU64);
  return_address_ = NewValue(kU32);
  stack_mark_ = NewValue(kU64);
  PlaceLocals();
}

void FunctionBuilder::set_instruction(const Instruction& instruction) {
  // Inlined code is placed in the function's own source, since the innermost
  // place is often a vendor's header.
  const SourceLocation& place = instruction.inlined_at.line != 0
                                    ? instruction.inlined_at
                                    : instruction.source;
  SourceSite site{.text = instruction.spelling,
                  .position = instruction.line,
                  .unit = &kPtxLines};
  if (place.file < module().files.size()) {
    site.file = module().files[place.file];
    site.line = place.line;
  }
  source_ = &kernel_.code().sources.emplace_back(site);
}

void FunctionBuilder::Fail(Kind kind, std::string_view reason) {
  if (kernel_.failed()) return;
  const std::string name =
      QuotedSymbol(module().functions[kernel_.kernel()].name);
  if (source_ == nullptr) {
    return kernel_.Fail({kind, Format("{}, in function {} of kernel {}", reason,
                                      QuotedSymbol(function_.name), name)});
  }
  const SourceSite& place = *source_;
  kernel_.Fail(
      Failure(Error{kind, Format("{}: {}, in kernel {} at {}PTX line {}",
                                 Printable(place.text), reason, name,
                                 place.line == 0
                                     ? ""
                                     : Format("{}:{}, ", Printable(place.file),
                                              place.line),
                                 place.position)})
          .WithAdvice(module().QuoteLine(place.position))
          .value());
}

Value FunctionBuilder::NewValue(Type type) {
  ir_.values.push_back({.width = WidthOf(type)});
  return {static_cast<uint32_t>(ir_.values.size() - 1), type};
}

Value FunctionBuilder::Constant(const Origin& origin, Type type) {
  const auto [known, is_new] = constants_.try_emplace({origin, WidthOf(type)});
  if (is_new) {
    known->second = NewValue(type).id;
    ir_.values.back().origin = origin;
  }
  return {known->second, type};
}

Value FunctionBuilder::Literal(uint64_t bits, Type type) {
  if (type == kPred) bits = bits != 0;
  if (WidthOf(type) == Width::k32) bits &= LowBytes(4);
  return Constant({.kind = Origin::Kind::kLiteral, .value = bits}, type);
}

Value FunctionBuilder::Register(uint32_t index, uint32_t half) {
  const Type type = function_.registers[index].type;
  return {registers_[index] + half, type == kB128 ? kB64 : type};
}

Value FunctionBuilder::Transfer(uint32_t number, Type type) {
  const Value value = NewValue(type);
  ir_.values.back().transfer = number;
  return value;
}

Value FunctionBuilder::Carry() {
  if (!carry_) carry_ = NewValue(kU32);
  return *carry_;
}

Node& FunctionBuilder::Append(Node node) {
  node.source = source_;
  return ir_.blocks[current_].nodes.emplace_back(std::move(node));
}

void FunctionBuilder::Emit(std::string_view spelling, Value target,
                           std::initializer_list<Value> sources) {
  Append({.run = FindVectorOp(*kernel_.code().vectors, spelling)->run,
          .role = spelling.starts_with("mov") ? Node::Role::kCopy
                                              : Node::Role::kPure,
          .outputs = {target.id},
          .inputs = Ids(sources)});
}

Value FunctionBuilder::Compute(std::string_view spelling, Type type,
                               std::initializer_list<Value> sources) {
  const Value result = NewValue(type);
  Emit(spelling, result, sources);
  return result;
}

void FunctionBuilder::Move(Value target, Value source) {
  if ((target.type == kPred) != (source.type == kPred)) {
    Fail(Kind::kInvalidArgument, "a predicate and a number do not mix");
  } else if (target.type == kPred) {
    Emit("mov.pred", target, {source});
  } else if (IsWide(target) == IsWide(source)) {
    Emit(IsWide(target) ? "mov.b64" : "mov.b32", target, {source});
  } else if (IsWide(source)) {
    Emit("cvt.u32.u64", target, {source});
  } else {
    Emit(IsSigned(source.type) ? "cvt.s64.s32" : "cvt.u64.u32", target,
         {source});
  }
}

Value FunctionBuilder::Convert(Value source, Type type) {
  if (WidthOf(source.type) == WidthOf(type)) return {source.id, type};
  const Value result = NewValue(type);
  Move(result, source);
  return result;
}

void FunctionBuilder::EmitTransfer(const AccessSite& site, AddressSpace space,
                                   Value base, uint64_t bias,
                                   std::span<const Value> elements,
                                   uint32_t alignment) {
  const Type type = elements.front().type;
  const uint32_t size = SizeOf(type) * elements.size();
  const VectorOps& vectors = *kernel_.code().vectors;
  Node node{.inputs = {base.id}, .immediate = bias, .site = AddSite(site)};
  node.payload = kernel_.Keep(
      LoadOrStore{.request = {.site = node.site,
                              .space = space,
                              .size = size,
                              .alignment = std::max(size, alignment)},
                  .element_bytes = static_cast<uint8_t>(SizeOf(type)),
                  .is_signed = IsSigned(type)});
  if (site.kind == AccessKind::kLoad) {
    node.run = site.strong ? LoadLaneByLane
                           : vectors.load(SizeOf(type), IsSigned(type));
    node.outputs = Ids(elements);
  } else {
    node.run = site.strong ? StoreLaneByLane : vectors.store(SizeOf(type));
    for (const Value& element : elements) node.inputs.push_back(element.id);
  }
  Append(std::move(node));
}

Value FunctionBuilder::Extract(Value whole, uint32_t offset, Type type) {
  if (offset != 0) {
    whole = Compute(IsWide(whole) ? "shr.u64" : "shr.u32", whole.type,
                    {whole, Literal(8 * offset, kU32)});
  }
  const Value part = Convert(whole, type);
  const uint32_t bytes = SizeOf(type);
  if (bytes >= 4) return part;
  if (IsSigned(type)) {
    return Compute(bytes == 1 ? "cvt.s32.s8" : "cvt.s32.s16", type, {part});
  }
  return Compute("and.b32", type, {part, Literal(LowBytes(bytes), kB32)});
}

Value FunctionBuilder::Insert(Value whole, uint32_t offset, Value part) {
  const bool wide = IsWide(whole);
  const Type type = wide ? kB64 : kB32;
  const uint32_t bytes = SizeOf(part.type);
  part.type = kB32;
  if (bytes < 4) {
    part = Compute("and.b32", kB32, {part, Literal(LowBytes(bytes), kB32)});
  }
  part = Convert(part, type);
  if (offset != 0) {
    part = Compute(wide ? "shl.b64" : "shl.b32", type,
                   {part, Literal(8 * offset, kU32)});
  }
  const ValueInfo& info = ir_.values[whole.id];
  if (info.origin == Origin{.kind = Origin::Kind::kLiteral}) return part;
  const Value rest =
      Compute(wide ? "and.b64" : "and.b32", type,
              {whole, Literal(~(LowBytes(bytes) << 8 * offset), type)});
  return Compute(wide ? "or.b64" : "or.b32", type, {rest, part});
}

uint32_t FunctionBuilder::NewBlock() {
  ir_.blocks.emplace_back();
  return static_cast<uint32_t>(ir_.blocks.size() - 1);
}

uint32_t FunctionBuilder::BlockAt(uint32_t instruction) {
  if (!HasBlockAt(instruction)) blocks_at_[instruction] = NewBlock();
  return blocks_at_[instruction];
}

void FunctionBuilder::Enter(uint32_t block, bool falls) {
  if (falls) ir_.blocks[current_].next = block;
  ir_.blocks[block].rank = ++entered_;
  current_ = block;
}

void FunctionBuilder::Close(Node node, std::vector<uint32_t> targets,
                            bool falls) {
  Append(std::move(node));
  ir_.blocks[current_].targets = std::move(targets);
  Enter(NewBlock(), falls);
}

void FunctionBuilder::Jump(uint32_t block) {
  ir_.blocks[current_].next = block;
  Enter(NewBlock(), false);
}

void FunctionBuilder::Branch(uint32_t predicate, bool negated, uint32_t block) {
  Close({.role = Node::Role::kBranch,
         .inputs = {Convert(Register(predicate), kPred).id},
         .immediate = negated},
        {block});
}

void FunctionBuilder::PlaceLocal(uint32_t index) {
  const Variable& variable = module().variables[index];
  const uint64_t alignment =
      std::max<uint64_t>(variable.alignment, kFrameAlignment);
  const uint64_t offset =
      AlignUp(frame_bytes_, is_recursive() ? alignment : kFrameAlignment);
  frame_alignment_ = std::max(frame_alignment_, alignment);
  frame_bytes_ = offset + variable.size;
  locals_[index] = is_recursive()
                       ? offset
                       : kernel_.AddLocal(index, position_.frame_base + offset);
}

void FunctionBuilder::PlaceLocals() {
  for (uint32_t index : function_.variables) {
    if (module().variables[index].space == Space::kLocal) PlaceLocal(index);
  }
  for (const Instruction& instruction : function_.instructions) {
    uses_stack_ |= instruction.opcode == "alloca";
    for (const Operand& operand : instruction.operands) {
      if (operand.kind == OperandKind::kVariable && IsInCells(operand.index) &&
          std::ranges::count(function_.parameters, operand.index) != 0) {
        PlaceLocal(operand.index);
      }
    }
  }
  ir_.has_frame = !locals_.empty() || uses_stack_;
  uses_stack_ |= is_recursive() && !locals_.empty();
}

std::pair<Value, AddressSpace> FunctionBuilder::AddressOf(uint32_t index,
                                                          uint64_t offset,
                                                          Type type) {
  const Variable& variable = module().variables[index];
  if (variable.is_extern || variable.type == kOpaque) {
    Fail(Kind::kUnsupported,
         Quote(variable.name) +
             (variable.is_extern
                  ? " is defined in another module, and modules are not linked"
                  : " is a texture or a surface, and those are not built"));
  } else if (const auto local = locals_.find(index); local != locals_.end()) {
    offset += local->second;
    return {is_recursive()
                ? Convert(Compute("add.s64", kU64,
                                  {frame_pointer_, Literal(offset, kU64)}),
                          type)
                : Literal(offset, type),
            AddressSpace::kLocal};
  } else if (variable.space == Space::kGlobal) {
    return {
        Constant(
            {.kind = Origin::Kind::kGlobal, .index = index, .value = offset},
            type),
        AddressSpace::kGlobal};
  } else if (variable.is_dynamic_shared) {
    kernel_.code().uses_dynamic_shared = true;
    return {
        Constant({.kind = Origin::Kind::kDynamicShared, .value = offset}, type),
        AddressSpace::kShared};
  } else if (variable.space == Space::kShared) {
    return {Literal(kernel_.SharedAddress(index) + offset, type),
            AddressSpace::kShared};
  } else if (variable.space == Space::kConst) {
    return {Literal(kernel_.ConstantAddress(index) + offset, type),
            AddressSpace::kConst};
  } else if (variable.space == Space::kParam && !IsInCells(index)) {
    return {Literal(kKernelParamAddress + variable.offset + offset, type),
            AddressSpace::kParam};
  } else {
    Fail(Kind::kUnsupported,
         Format("the address of {} cannot be taken", Quote(variable.name)));
  }
  return {Literal(0, type), AddressSpace::kGeneric};
}

bool FunctionBuilder::IsInCells(uint32_t index) const {
  return module().variables[index].space == Space::kParam &&
         !IsInLocalMemory(index) &&
         !(function_.is_kernel &&
           std::ranges::binary_search(function_.parameters, index));
}

std::span<const Value> FunctionBuilder::Cells(uint32_t index) {
  const auto [known, is_new] = cells_.try_emplace(index);
  std::vector<Value>& cells = known->second;
  if (!is_new) return cells;
  const Variable& variable = module().variables[index];
  if (variable.space == Space::kReg) {
    for (uint32_t i = 0; i < variable.size / SizeOf(variable.type); ++i) {
      cells.push_back(Register(variable.offset + i));
      if (variable.type == kB128)
        cells.push_back(Register(variable.offset + i, 1));
    }
  } else if (variable.size > kernel_.code().chip->max_argument_bytes) {
    Fail(Kind::kUnsupported,
         Format("parameter {} has more than {} bytes", Quote(variable.name),
                kernel_.code().chip->max_argument_bytes));
  } else if (variable.size <= 4) {
    cells.push_back(NewValue(kB32));
  } else {
    cells.resize((variable.size + kCellBytes - 1) / kCellBytes);
    for (Value& cell : cells) cell = NewValue(kB64);
  }
  return cells;
}

std::optional<Value> FunctionBuilder::FindCell(uint32_t index, uint64_t offset,
                                               Type type) {
  const Variable& variable = module().variables[index];
  const uint32_t bytes = SizeOf(type);
  const std::span<const Value> cells = Cells(index);
  if (offset / kCellBytes >= cells.size() || offset + bytes > variable.size ||
      offset % bytes != 0 || type == kPred) {
    Fail(
        Kind::kInvalidArgument,
        Format("a .{} at byte {} does not fit parameter {}, which has {} bytes",
               Name(type), static_cast<int64_t>(offset), Quote(variable.name),
               variable.size));
    return std::nullopt;
  }
  return cells[offset / kCellBytes];
}

Value FunctionBuilder::ReadCells(uint32_t index, uint64_t offset, Type type) {
  const std::optional<Value> cell = FindCell(index, offset, type);
  return cell ? Extract(*cell, offset % kCellBytes, type) : Literal(0, type);
}

void FunctionBuilder::WriteCells(uint32_t index, uint64_t offset, Value value) {
  const std::optional<Value> cell = FindCell(index, offset, value.type);
  if (!cell) return;
  const uint32_t bytes = SizeOf(value.type);
  const bool covers =
      offset % kCellBytes == 0 &&
      (bytes == kCellBytes || offset + bytes == module().variables[index].size);
  if (covers) return Move(*cell, value);
  // What a call leaves out of a cell is padding, which starts as zeros.
  std::vector<Node>& entry = ir_.blocks.front().nodes;
  if (entry.empty() || entry.front().outputs != std::vector{cell->id}) {
    const Node zero = {.run = kernel_.code().vectors->Copy(WidthOf(cell->type)),
                       .role = Node::Role::kCopy,
                       .outputs = {cell->id},
                       .inputs = {Literal(0, cell->type).id}};
    entry.insert(entry.begin(), zero);
  }
  Move(*cell, Insert(*cell, offset % kCellBytes, value));
}

}  // namespace mgpu::sim::ptx

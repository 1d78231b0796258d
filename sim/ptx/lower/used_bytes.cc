#include "sim/ptx/lower/used_bytes.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <string_view>

#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {
namespace {

constexpr uint32_t kAll = 0xff;

constexpr uint32_t Lowest(uint32_t bytes) { return (1U << bytes) - 1; }

// Bytes above the top of a value of `size` bytes may hold its sign.
constexpr uint32_t WithSign(uint32_t used, uint32_t size) {
  return used > Lowest(size) ? (used & Lowest(size)) | 1U << (size - 1) : used;
}

// The size of an integer type of up to 64 bits that is spelled so, or else 0.
uint32_t IntegerBytes(std::string_view name) {
  using enum Type;
  const std::optional<Type> type = ParseType(name);
  if (!type || IsFloat(*type) || IsPacked(*type)) return 0;
  return type == kPred || type == kB128 || type == kOpaque ? 0 : SizeOf(*type);
}

std::optional<uint64_t> LiteralAt(const Instruction& instruction, size_t i) {
  if (i >= instruction.operands.size() ||
      instruction.operands[i].kind != OperandKind::kInteger) {
    return std::nullopt;
  }
  return instruction.operands[i].value;
}

// The next four give the bytes of a source from which the `used` bytes of the
// result come.

uint32_t ThroughPermute(uint64_t selectors, size_t source, uint32_t used) {
  uint32_t picked = 0;
  for (uint32_t byte = 0; byte < 4; ++byte) {
    picked |= (used >> byte & 1) << (selectors >> 4 * byte & 7);
  }
  return (source == 1 ? picked : picked >> 4) & Lowest(4);
}

uint32_t ThroughRightShift(uint64_t bits, uint32_t size, uint32_t used) {
  if (bits >= uint64_t{8} * size) return kAll;
  return WithSign((used | (bits % 8 != 0 ? used << 1 : 0)) << bits / 8, size);
}

uint32_t ThroughMask(uint64_t mask, uint32_t used) {
  for (uint32_t byte = 0; byte < 8; ++byte) {
    if ((mask >> 8 * byte & 0xff) == 0) used &= ~(1U << byte);
  }
  return used;
}

// This knows the instructions with which compilers take a register apart.
uint32_t Through(const Instruction& instruction, size_t source, uint32_t used) {
  const std::string_view opcode = instruction.opcode;
  const std::span<const std::string_view> modifiers = instruction.modifiers;
  const uint32_t size = modifiers.empty() ? 0 : IntegerBytes(modifiers.back());
  if (size == 0) return kAll;
  if (opcode == "st") return Lowest(size);
  // A carry, or a sign, goes only upwards.
  const uint32_t up_to_highest = Lowest(std::bit_width(used));
  if (opcode == "cvt") {
    const uint32_t to = modifiers.size() == 2 ? IntegerBytes(modifiers[0]) : 0;
    return to == 0 ? Lowest(size) : up_to_highest & Lowest(std::min(to, size));
  }
  if (modifiers.size() != 1) return kAll;
  if (opcode == "add" || opcode == "sub") return up_to_highest;
  used = WithSign(used, size);
  if (opcode == "mov") return used;
  const std::optional literal =
      LiteralAt(instruction, opcode == "prmt" ? 3 : 2);
  if (!literal) return kAll;
  if (opcode == "prmt") return ThroughPermute(*literal, source, used);
  if (opcode == "shr") return ThroughRightShift(*literal, size, used);
  return opcode == "and" ? ThroughMask(*literal, used) : kAll;
}

template <typename Visit>
void ForEachRegister(const Operand& operand, Visit visit) {
  if (operand.kind == OperandKind::kRegister) visit(operand.index);
  for (const Operand& element : operand.elements) {
    ForEachRegister(element, visit);
  }
}

// Other instructions are taken to read all their operands.
size_t FirstSource(const Instruction& instruction) {
  constexpr std::string_view kWriteFirst[] = {
      "ld", "ldu", "cvt", "add", "sub", "mov", "prmt", "shr", "and"};
  return std::ranges::count(kWriteFirst, instruction.opcode) != 0 ? 1 : 0;
}

// One pass from the last instruction to the first. What is used of a result is
// known by then, unless an earlier instruction reads it, as in a loop.
class UseFinder {
 public:
  explicit UseFinder(const Function& function)
      : function_(function),
        used_(function.registers.size()),
        first_read_(function.registers.size(), kNone) {}

  std::vector<uint8_t> Find() && {
    ForEachSource([&](uint32_t at, size_t /*source*/, const Operand& operand) {
      ForEachRegister(operand, [&](uint32_t id) { first_read_[id] = at; });
    });
    ForEachSource([&](uint32_t at, size_t source, const Operand& operand) {
      const uint32_t bytes =
          operand.kind == OperandKind::kRegister
              ? Through(function_.instructions[at], source, UsedOfResult(at))
              : kAll;
      ForEachRegister(operand, [&](uint32_t id) { used_[id] |= bytes; });
    });
    return std::move(used_);
  }

 private:
  template <typename Visit>
  void ForEachSource(Visit visit) const {
    for (uint32_t at = function_.instructions.size(); at-- != 0;) {
      const Instruction& instruction = function_.instructions[at];
      for (size_t i = FirstSource(instruction); i < instruction.operands.size();
           ++i) {
        visit(at, i, instruction.operands[i]);
      }
    }
  }

  uint32_t UsedOf(const Operand& target, uint32_t at) const {
    if (target.kind == OperandKind::kSink) return 0;
    if (target.kind != OperandKind::kRegister ||
        first_read_[target.index] <= at) {
      return kAll;
    }
    return used_[target.index];
  }

  uint32_t UsedOfResult(uint32_t at) const {
    const Instruction& instruction = function_.instructions[at];
    const Operand& target = instruction.operands.front();
    if (instruction.spelling != "mov.b32" ||
        target.kind != OperandKind::kVector || target.elements.size() != 2) {
      return UsedOf(target, at);
    }
    return (UsedOf(target.elements[0], at) & Lowest(2)) |
           (UsedOf(target.elements[1], at) & Lowest(2)) << 2;
  }

  const Function& function_;
  std::vector<uint8_t> used_;
  std::vector<uint32_t> first_read_;
};

}  // namespace

std::vector<uint8_t> FindUsedBytes(const Module& module,
                                   const Function& function) {
  // No instruction shows that a caller reads such a result.
  if (std::ranges::any_of(function.results, [&](uint32_t result) {
        return module.variables[result].space == Space::kReg;
      })) {
    return std::vector<uint8_t>(function.registers.size(), kAll);
  }
  return UseFinder(function).Find();
}

}  // namespace mgpu::sim::ptx

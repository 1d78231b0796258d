#include "sim/ptx/parse/module.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/numeric/float.h"
#include "sim/ptx/parse/type.h"
#include "support/format.h"

namespace mgpu::sim::ptx {

std::optional<uint64_t> LiteralBits(const Operand& operand, Type type) {
  using numeric::kF32;
  using numeric::kF64;
  const uint64_t value = operand.value;
  switch (operand.kind) {
    case OperandKind::kInteger:
      if (type == Type::kPred) return value != 0 ? 1 : 0;
      if (IsFloat(type)) break;
      if (SizeOf(type) >= 8) return value;
      return value & ((uint64_t{1} << (8 * SizeOf(type))) - 1);
    case OperandKind::kFloat32:
      // ptxas does not convert these bits for an .f64.
      if (type == Type::kF32 || type == Type::kB32 || type == Type::kF64) {
        return value;
      }
      break;
    case OperandKind::kFloat64:
      if (type == Type::kF64 || type == Type::kB64) return value;
      if (type == Type::kF32) return numeric::Convert(kF32, kF64, value);
      break;
    default:
      break;
  }
  return std::nullopt;
}

std::optional<uint32_t> Module::FindFunction(std::string_view name) const {
  const auto found = std::ranges::lower_bound(
      functions_by_name, name, {},
      [this](uint32_t index) { return functions[index].name; });
  if (found == functions_by_name.end() || functions[*found].name != name) {
    return std::nullopt;
  }
  return *found;
}

Prototype Module::PrototypeOf(const Function& function) const {
  Prototype prototype;
  for (uint32_t index : function.results) {
    prototype.result_sizes.push_back(variables[index].size);
  }
  for (uint32_t index : function.parameters) {
    prototype.parameter_sizes.push_back(variables[index].size);
  }
  return prototype;
}

std::string Module::QuoteLine(uint32_t line) const {
  constexpr size_t kMaxBytes = 160;
  std::string_view rest = text;
  for (; line > 1; --line) {
    const size_t end = rest.find('\n');
    if (end == std::string_view::npos) return "";
    rest.remove_prefix(end + 1);
  }
  std::string quoted;
  for (const char c : rest.substr(0, rest.find('\n'))) {
    if (c != ' ' && c != '\t' && c != '\r') {
      quoted += c;
    } else if (!quoted.empty() && quoted.back() != ' ') {
      quoted += ' ';
    }
    if (quoted.size() > kMaxBytes) return Printable(quoted) + "...";
  }
  if (quoted.ends_with(' ')) quoted.pop_back();
  return Printable(quoted);
}

}  // namespace mgpu::sim::ptx

#include "tools/diff/case.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "sim/numeric/float.h"
#include "sim/ptx/parse/type.h"
#include "support/format.h"
#include "support/random.h"

namespace mgpu::tools::diff {
namespace {

uint64_t Element(std::string_view bytes, sim::ptx::Type type, size_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * SizeOf(type)], SizeOf(type));
  return bits;
}

// The number that starts at bit `shift` of a float, packed or not.
double Number(sim::ptx::Type type, uint64_t bits, uint32_t shift) {
  const numeric::FloatFormat format = FormatOf(type);
  return ToDouble(format, bits >> shift & (format.sign() | format.nan()));
}

std::string Show(sim::ptx::Type type, uint64_t bits) {
  std::string text = Format("{:#0{}x}", bits, 2 + 2 * SizeOf(type));
  if (IsFloat(type) && !IsPacked(type)) {
    text += Format(" ({})", Number(type, bits, 0));
  }
  return text;
}

bool Agree(sim::ptx::Type type, uint64_t a, uint64_t b, Tolerance tolerance) {
  if (a == b || tolerance.exact() || !IsFloat(type)) return a == b;
  for (uint32_t shift = 0; shift < 8 * SizeOf(type);
       shift += FormatOf(type).bits()) {
    const double x = Number(type, a, shift);
    const double y = Number(type, b, shift);
    const double allowed =
        tolerance.absolute +
        tolerance.relative * std::max(std::abs(x), std::abs(y));
    const bool close = std::isfinite(x - y) && std::abs(x - y) <= allowed;
    if (!close && x != y && !(std::isnan(x) && std::isnan(y))) return false;
  }
  return true;
}

std::string DescribeOperands(const Case& launch, size_t element) {
  std::string text;
  for (const Argument& argument : launch.arguments) {
    if (argument.role != Argument::Role::kOperand) continue;
    text += text.empty() ? ", from " : ", ";
    text +=
        Show(argument.type, Element(argument.bytes, argument.type, element));
  }
  return text;
}

std::optional<std::string> CompareBuffer(
    const Case& launch, size_t index,
    const std::array<std::string_view, 2>& bytes,
    const std::array<std::string, 2>& names) {
  if (bytes[0] == bytes[1]) return std::nullopt;
  const sim::ptx::Type type = launch.arguments[index].type;
  const size_t count = bytes[0].size() / SizeOf(type);
  size_t different = 0;
  std::string first;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t a = Element(bytes[0], type, i);
    const uint64_t b = Element(bytes[1], type, i);
    if (Agree(type, a, b, launch.tolerance) || different++ > 0) continue;
    first = Format("element {}{}\n{} gives {}\n{} gives {}", i,
                   DescribeOperands(launch, i), names[0], Show(type, a),
                   names[1], Show(type, b));
  }
  if (different == 0) return std::nullopt;
  return Format("{} of {} elements of argument {} differ; the first is {}",
                different, count, index + 1, first);
}

}  // namespace

uint32_t Digest(std::string_view bytes) {
  const uint64_t hash = HashBytes(bytes);
  return static_cast<uint32_t>(hash ^ hash >> 32);
}

std::optional<std::string> Compare(const Case& launch,
                                   const std::array<Answer, 2>& answers,
                                   const std::array<std::string, 2>& names) {
  const auto& [left, right] = answers;
  for (size_t side = 0; side < 2; ++side) {
    if (answers[side].failure.empty()) continue;
    return Format("{} {}", names[side], answers[side].failure);
  }
  if (left.digest || right.digest) {
    if (left.digest.value_or(Digest(left.bytes)) ==
        right.digest.value_or(Digest(right.bytes))) {
      return std::nullopt;
    }
    return "the results differ; the recording has only their digest";
  }
  size_t whole = 0;
  for (const Argument& argument : launch.arguments) {
    if (argument.role == Argument::Role::kBuffer)
      whole += argument.bytes.size();
  }
  for (size_t side = 0; side < 2; ++side) {
    const size_t size = answers[side].bytes.size();
    if (size == whole || size == std::min(whole, launch.compact_bytes))
      continue;
    return Format("{} has {} bytes of results, and the buffers have {}",
                  names[side], size, whole);
  }
  const size_t common = std::min(left.bytes.size(), right.bytes.size());
  size_t offset = 0;
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    if (launch.arguments[i].role != Argument::Role::kBuffer) continue;
    const size_t size =
        std::min(launch.arguments[i].bytes.size(), common - offset);
    const std::array bytes = {
        std::string_view(left.bytes).substr(offset, size),
        std::string_view(right.bytes).substr(offset, size)};
    if (auto found = CompareBuffer(launch, i, bytes, names)) return found;
    offset += size;
  }
  return std::nullopt;
}

}  // namespace mgpu::tools::diff

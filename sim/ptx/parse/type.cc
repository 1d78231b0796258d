#include "sim/ptx/parse/type.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace mgpu::ptx {
namespace {

enum class Family : uint8_t { kBits, kSigned, kFloat, kOther };

struct TypeInfo {
  std::string_view name;
  uint32_t size;
  Family family;
};

// In the order of Type.
constexpr auto kTypes = std::to_array<TypeInfo>({
    {"pred", 1, Family::kOther},   {"b8", 1, Family::kBits},
    {"b16", 2, Family::kBits},     {"b32", 4, Family::kBits},
    {"b64", 8, Family::kBits},     {"b128", 16, Family::kBits},
    {"u8", 1, Family::kOther},     {"u16", 2, Family::kOther},
    {"u32", 4, Family::kOther},    {"u64", 8, Family::kOther},
    {"s8", 1, Family::kSigned},    {"s16", 2, Family::kSigned},
    {"s32", 4, Family::kSigned},   {"s64", 8, Family::kSigned},
    {"f16", 2, Family::kFloat},    {"f16x2", 4, Family::kFloat},
    {"bf16", 2, Family::kFloat},   {"bf16x2", 4, Family::kFloat},
    {"tf32", 4, Family::kFloat},   {"f32", 4, Family::kFloat},
    {"f64", 8, Family::kFloat},    {"e4m3x2", 2, Family::kFloat},
    {"e5m2x2", 2, Family::kFloat}, {"u16x2", 4, Family::kOther},
    {"s16x2", 4, Family::kSigned}, {"texref", 8, Family::kOther},
});
static_assert(kTypes.size() == static_cast<size_t>(Type::kOpaque) + 1);

// In the order of Space.
constexpr std::array<std::string_view, 6> kSpaces = {
    "reg", "param", "local", "shared", "const", "global"};

const TypeInfo& Info(Type type) { return kTypes[static_cast<size_t>(type)]; }

}  // namespace

std::optional<Type> ParseType(std::string_view name) {
  for (size_t i = 0; i < kTypes.size(); ++i) {
    if (kTypes[i].name == name) return static_cast<Type>(i);
  }
  if (name == "samplerref" || name == "surfref") return Type::kOpaque;
  return std::nullopt;
}

std::string_view Name(Type type) { return Info(type).name; }
uint32_t SizeOf(Type type) { return Info(type).size; }
bool IsBits(Type type) { return Info(type).family == Family::kBits; }
bool IsSigned(Type type) { return Info(type).family == Family::kSigned; }
bool IsFloat(Type type) { return Info(type).family == Family::kFloat; }

std::optional<Space> ParseSpace(std::string_view name) {
  for (size_t i = 0; i < kSpaces.size(); ++i) {
    if (kSpaces[i] == name) return static_cast<Space>(i);
  }
  return std::nullopt;
}

std::string_view Name(Space space) {
  return kSpaces[static_cast<size_t>(space)];
}

}  // namespace mgpu::ptx

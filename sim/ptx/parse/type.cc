#include "sim/ptx/parse/type.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace mgpu::sim::ptx {
namespace {

enum class Category : uint8_t { kBits, kSigned, kFloat, kOther };

struct TypeInfo {
  std::string_view name;
  uint32_t size;
  Category category;
};

// In the order of Type.
constexpr auto kTypes = std::to_array<TypeInfo>({
    {"pred", 1, Category::kOther},   {"b8", 1, Category::kBits},
    {"b16", 2, Category::kBits},     {"b32", 4, Category::kBits},
    {"b64", 8, Category::kBits},     {"b128", 16, Category::kBits},
    {"u8", 1, Category::kOther},     {"u16", 2, Category::kOther},
    {"u32", 4, Category::kOther},    {"u64", 8, Category::kOther},
    {"s8", 1, Category::kSigned},    {"s16", 2, Category::kSigned},
    {"s32", 4, Category::kSigned},   {"s64", 8, Category::kSigned},
    {"f16", 2, Category::kFloat},    {"f16x2", 4, Category::kFloat},
    {"bf16", 2, Category::kFloat},   {"bf16x2", 4, Category::kFloat},
    {"tf32", 4, Category::kFloat},   {"f32", 4, Category::kFloat},
    {"f64", 8, Category::kFloat},    {"e4m3x2", 2, Category::kFloat},
    {"e5m2x2", 2, Category::kFloat}, {"u16x2", 4, Category::kOther},
    {"s16x2", 4, Category::kSigned}, {"texref", 8, Category::kOther},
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
bool IsBits(Type type) { return Info(type).category == Category::kBits; }
bool IsSigned(Type type) { return Info(type).category == Category::kSigned; }
bool IsFloat(Type type) { return Info(type).category == Category::kFloat; }

std::optional<Space> ParseSpace(std::string_view name) {
  for (size_t i = 0; i < kSpaces.size(); ++i) {
    if (kSpaces[i] == name) return static_cast<Space>(i);
  }
  return std::nullopt;
}

std::string_view Name(Space space) {
  return kSpaces[static_cast<size_t>(space)];
}

}  // namespace mgpu::sim::ptx

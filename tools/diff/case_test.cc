#include "tools/diff/case.h"

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "sim/ptx/parse/type.h"

namespace mgpu::tools::diff {
namespace {

using sim::ptx::Type;

Argument One(Argument::Role role, Type type, uint64_t bits) {
  Argument argument{role, type};
  argument.Append(bits);
  return argument;
}

std::optional<std::string> Difference(Type type, uint64_t a, uint64_t b,
                                      Tolerance tolerance = {}) {
  constexpr auto kBuffer = Argument::Role::kBuffer;
  const Case launch{
      .arguments = {One(kBuffer, type, 0),
                    One(Argument::Role::kOperand, Type::kF16, 0xC000)},
      .tolerance = tolerance};
  return Compare(launch,
                 {Answer{.bytes = One(kBuffer, type, a).bytes},
                  Answer{.bytes = One(kBuffer, type, b).bytes}},
                 {"left", "right"});
}

TEST(CompareTest, ShowsTheOperandsAndBothResults) {
  EXPECT_EQ(Difference(Type::kF32, 0x3F800000, 0x3FC00000),
            "1 of 1 elements of argument 1 differ; the first is element 0, "
            "from 0xc000 (-2)\n"
            "left gives 0x3f800000 (1)\nright gives 0x3fc00000 (1.5)");
}

TEST(CompareTest, WithoutAToleranceEveryBitCounts) {
  EXPECT_FALSE(Difference(Type::kF32, 0x7FC00000, 0x7FC00000));
  EXPECT_TRUE(Difference(Type::kF32, 0x7FC00000, 0x7FC00001));
  EXPECT_TRUE(Difference(Type::kF32, 0, 0x80000000));
}

TEST(CompareTest, ARecordingIsWholeOrCompact) {
  const std::string zeros(1000, '\0');
  const auto against = [&](size_t recorded) {
    return Compare(
        {.arguments = {{Argument::Role::kBuffer, Type::kU32, zeros}}},
        {Answer{.bytes = zeros}, Answer{.bytes = std::string(recorded, '\0')}},
        {"sim", "@old"});
  };
  EXPECT_FALSE(against(1000));
  EXPECT_FALSE(against(kCompactBytes));
  EXPECT_EQ(against(8),
            "@old has 8 bytes of results, and the buffers have 1000");
  EXPECT_TRUE(against(1004));
}

TEST(CompareTest, AToleranceCoversOnlyNearbyFloats) {
  constexpr Tolerance kUnit{.relative = 0x1p-10};
  EXPECT_FALSE(Difference(Type::kF16, 0x3C00, 0x3C01, kUnit));
  EXPECT_FALSE(Difference(Type::kF16, 0x7E00, 0x7FFF, kUnit));
  EXPECT_TRUE(Difference(Type::kF16, 0x3C00, 0x3C02, kUnit));
  EXPECT_TRUE(Difference(Type::kF16, 0x7BFF, 0x7C00, kUnit));
  EXPECT_TRUE(Difference(Type::kF16, 0x3C00, 0x7FFF, kUnit));
  EXPECT_TRUE(Difference(Type::kF16x2, 0x3C003C00, 0x3C023C00, kUnit));
  EXPECT_TRUE(Difference(Type::kU32, 1000000, 1000001, kUnit));
}

}  // namespace
}  // namespace mgpu::tools::diff

#include "tools/explore/output.h"

#include <gtest/gtest.h>

namespace mgpu::tools {
namespace {

TEST(OutputTest, HidesAddressesButNotData) {
  EXPECT_EQ(WithoutAddresses("at 0x7ffd12345678, 0x000055d0c0ffee00"),
            "at 0x..., 0x...");
  EXPECT_EQ(WithoutAddresses("base@ = 0x1a2b3c0 rank"), "base@ = 0x... rank");
  constexpr char kData[] = "0x3f800000 0x3ff0000000000000 0x 0x0";
  EXPECT_EQ(WithoutAddresses(kData), kData);
}

TEST(OutputTest, FindsTheFirstLineThatDiffers) {
  const ExpectedText expected("a\nb\n", "a\nb\n");
  EXPECT_FALSE(expected.Compare("a\nb\n"));
  EXPECT_TRUE(expected.Compare("a\nb"));
  const Difference changed = expected.Compare("a\nc\n").value();
  EXPECT_EQ(changed.line, 2);
  EXPECT_EQ(changed.expected, "b");
  EXPECT_EQ(changed.actual, "c");
  EXPECT_EQ(expected.Compare("a\n").value().actual, std::nullopt);
  EXPECT_EQ(expected.Compare("a\nb\nc\n").value().expected, std::nullopt);
}

TEST(OutputTest, IgnoresOnlyTheNumbersThatVaryByThemselves) {
  const ExpectedText expected("sum 6 in 1.5 ms, ok", "sum 6 in 2.25 ms, no");
  EXPECT_EQ(expected.varying_numbers(), 1);
  EXPECT_FALSE(expected.Compare("sum 6 in 9 ms, ok"));
  EXPECT_TRUE(expected.Compare("sum 7 in 1.5 ms, ok"));
  EXPECT_TRUE(expected.Compare("sum 6 in nan ms, ok"));
  EXPECT_TRUE(expected.Compare("sum 6 in 2.25 ms, no"));
}

}  // namespace
}  // namespace mgpu::tools

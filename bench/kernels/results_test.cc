#include "bench/kernels/results.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

namespace mgpu::bench {
namespace {

using testing::HasSubstr;

std::string Bytes(const std::vector<float>& floats) {
  return {reinterpret_cast<const char*>(floats.data()),
          floats.size() * sizeof(float)};
}

TEST(ResultsTest, OnlyFractionsMayDifferAndOnlyALittle) {
  const std::string reference = Bytes({-1, 0.5});
  EXPECT_TRUE(Agree(Input::kBits, reference, reference));
  EXPECT_FALSE(Agree(Input::kWholeNumbers, Bytes({-1, 0.50001}), reference));
  EXPECT_TRUE(Agree(Input::kFractions, Bytes({-1, 0.50001}), reference));
  EXPECT_FALSE(Agree(Input::kFractions, Bytes({-1, 0.501}), reference));
  EXPECT_FALSE(Agree(Input::kFractions, Bytes({-1, NAN}), reference));
  EXPECT_FALSE(Agree(Input::kBits, Bytes({0, 0}), Bytes({0, 0})));
}

TEST(ResultsTest, TheMeanAndTheWorstLeaveOutWhatFailed) {
  const std::vector<Row> rows = {{"fast", {{{2, 2}, {1, 1}}}},
                                 {"slow", {{{1, 1}, {8, 8}}}},
                                 {"broken", {{{1, 1}}}}};
  EXPECT_THAT(Tables(rows),
              HasSubstr("| Unchecked / PoCL | 2 | 2.00 | 8.00 | `slow` |"));
  EXPECT_THAT(Tables(rows), HasSubstr("| `broken` | 1000.00 | failed |"));
}

}  // namespace
}  // namespace mgpu::bench

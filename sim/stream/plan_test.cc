#include "sim/stream/plan.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vector>

namespace mgpu::sim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr uint32_t kLate = Plan::kLate;

std::vector<uint32_t> FirstDelays(const Plan& plan) {
  std::vector<uint32_t> delays;
  for (uint64_t i = 1; i <= 8; ++i) delays.push_back(plan.DelayOf(i));
  return delays;
}

// Users keep tokens. These must mean the same in every release.
TEST(PlanTest, Version1IsFixed) {
  const auto delays = [](const char* token) {
    return FirstDelays(Plan::Parse(token).value());
  };
  EXPECT_THAT(delays("v1:eager"), ::testing::Each(0));
  EXPECT_THAT(delays("v1:lazy"), ::testing::Each(kLate));
  EXPECT_THAT(delays("v1:2,4-5,7-8x3"),
              ElementsAre(0, kLate, 0, kLate, kLate, 0, 3, 3));
  EXPECT_THAT(delays("v1:random7"),
              ElementsAre(3, 2, kLate, 1, kLate, 0, 2, 0));
  EXPECT_EQ(Plan::Parse("v1:s7")->SeedOf(1), 4414019431610648415u);
  EXPECT_EQ(Plan::Parse("v1:3")->SeedOf(1), std::nullopt);
}

TEST(PlanTest, TokensRoundTrip) {
  for (const char* token :
       {"v1:eager", "v1:lazy", "v1:random0", "v1:lazy,named", "v1:s0",
        "v1:3,5-9,12x2,s7,named"}) {
    EXPECT_EQ(Plan::Parse(token).value().Token(), token);
  }
  EXPECT_EQ(Plan({{1, kLate}, {2, kLate}, {3, 1}}).Token(), "v1:1-2,3x1");
  EXPECT_EQ(Plan::Parse(" V1:LAZY\r\n").value().Token(), "v1:lazy");
}

TEST(PlanTest, RefusesDamagedTokens) {
  for (const char* token : {"v1:", "v1:0", "v1:5-3", "v1:4,2", "v1:1-4,4",
                            "v1:3x0", "v1:3x", "v1:s", "v1:3-", "v1:lazy,3",
                            "v1:random", "v1:99999999999999999999999"}) {
    const Result<Plan> plan = Plan::Parse(token);
    ASSERT_FALSE(plan) << token;
    EXPECT_THAT(plan.error().message, HasSubstr("damaged"));
  }
  EXPECT_THAT(Plan::Parse("v2:1").error().message, HasSubstr("\"v1:\""));
}

TEST(PlanTest, AReplayWinsOverTheSchedule) {
  Options options{.schedule = Schedule::kRandom, .seed = 4};
  EXPECT_EQ(Plan::For(options)->Token(), "v1:random4");
  options.replay = "v1:2";
  EXPECT_EQ(Plan::For(options)->Token(), "v1:2");
}

}  // namespace
}  // namespace mgpu::sim

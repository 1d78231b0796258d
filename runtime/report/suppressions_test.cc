#include "runtime/report/suppressions.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace mgpu {
namespace {

using ::testing::HasSubstr;

bool Covers(std::string_view file, Kind kind,
            std::vector<std::string> kernels) {
  return Suppressions::Parse(file, "s.txt")
      .value()
      .Covers({.kind = kind, .kernels = std::move(kernels)});
}

std::string ErrorIn(std::string_view file) {
  return Suppressions::Parse(file, "s.txt").error().message;
}

TEST(SuppressionsTest, NeedsTheKindAndOneKernel) {
  EXPECT_TRUE(Covers("race:scale", Kind::kRace, {"fill", "scale"}));
  EXPECT_FALSE(Covers("race:scale", Kind::kRace, {"fill"}));
  EXPECT_FALSE(Covers("race:scale", Kind::kKernelRace, {"scale"}));
  EXPECT_TRUE(Covers("*:scale", Kind::kKernelRace, {"scale"}));
}

TEST(SuppressionsTest, PatternsAreTheSanitizers) {
  EXPECT_TRUE(Covers("race:cal", Kind::kRace, {"scale"}));
  EXPECT_TRUE(Covers("race:^s*e$", Kind::kRace, {"scale"}));
  EXPECT_FALSE(Covers("race:^cal", Kind::kRace, {"scale"}));
  EXPECT_FALSE(Covers("race:cal$", Kind::kRace, {"scale"}));
  EXPECT_FALSE(Covers("race:s?ale", Kind::kRace, {"scale"}));
  EXPECT_TRUE(
      Covers("race:^_ZN2ns5scaleEPf$", Kind::kRace, {"_ZN2ns5scaleEPf"}));
  EXPECT_TRUE(Covers("race:^ns::scale(", Kind::kRace, {"_ZN2ns5scaleEPf"}));
}

TEST(SuppressionsTest, ALambdasNumberIsNoComment) {
  constexpr std::string_view kFile = "race:{lambda()#2} # why";
  EXPECT_TRUE(Covers(kFile, Kind::kRace, {"_Z1kIZ4mainEUlvE0_EvT_"}));
  EXPECT_FALSE(Covers(kFile, Kind::kRace, {"_Z1kIZ4mainEUlvE_EvT_"}));
}

TEST(SuppressionsTest, ANameMayBeSpelledAsInItsSource) {
  EXPECT_TRUE(Covers("race:^é-*l$", Kind::kRace, {"_C3_A9_2Dkernel"}));
  EXPECT_FALSE(Covers("race:^è", Kind::kRace, {"_C3_A9_2Dkernel"}));
}

TEST(SuppressionsTest, OnlyAStarCoversFindingsWithoutAKernel) {
  EXPECT_TRUE(Covers("leak:*", Kind::kLeak, {}));
  EXPECT_FALSE(Covers("leak:scale", Kind::kLeak, {}));
}

TEST(SuppressionsTest, ReadsCommentsSpacesAndAnyLineEnding) {
  constexpr std::string_view kFile =
      "# été\r\n\r\n\tRace : a # why\rleak:*\nmisaligned:b";
  EXPECT_TRUE(Covers(kFile, Kind::kRace, {"a"}));
  EXPECT_TRUE(Covers(kFile, Kind::kLeak, {}));
  EXPECT_TRUE(Covers(kFile, Kind::kMisaligned, {"b"}));
}

TEST(SuppressionsTest, NeverCoversWhatEndsTheProcess) {
  EXPECT_FALSE(Covers("*:*", Kind::kDeadlock, {"spin"}));
  EXPECT_THAT(ErrorIn("deadlock:spin"), HasSubstr("cannot be suppressed"));
}

TEST(SuppressionsTest, ErrorsNameTheLine) {
  EXPECT_THAT(ErrorIn("\nrace"),
              HasSubstr("s.txt:2: \"race\" is not KIND:KERNEL"));
  EXPECT_THAT(ErrorIn("race:"), HasSubstr("s.txt:1:"));
  EXPECT_THAT(ErrorIn("raec:k"),
              HasSubstr("\"raec\" is not one of: race, kernel-race"));
  EXPECT_THAT(ErrorIn(std::string_view("r\0a\0", 4)), HasSubstr("not UTF-8"));
}

}  // namespace
}  // namespace mgpu

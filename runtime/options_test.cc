#include "runtime/options.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>

namespace mgpu {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Result<Options> With(const char* variable, const char* value) {
  setenv(variable, value, /*replace=*/1);
  Result<Options> options = OptionsFromEnvironment();
  unsetenv(variable);
  return options;
}

TEST(OptionsTest, ReadsWordsInAnyCaseAndSpacing) {
  EXPECT_EQ(With("MGPU_CHECK", "ERROR")->check, CheckMode::kError);
  EXPECT_EQ(With("MGPU_PROFILE", " Strict\r")->profile, Profile::kStrict);
  EXPECT_EQ(With("MGPU_SCHEDULE", "lazy")->schedule, Schedule::kLazy);
  EXPECT_EQ(With("MGPU_BACKEND", "Hip")->backend, BackendChoice::kHip);
  EXPECT_EQ(With("MGPU_SIMD", "AVX2")->simd, Simd::kAvx2);
  EXPECT_TRUE(With("MGPU_LEAKS", "True")->leaks);
  EXPECT_FALSE(With("MGPU_POOL", "0")->pool);
}

TEST(OptionsTest, EmptyMeansTheDefault) {
  EXPECT_EQ(With("MGPU_CHECK", "")->check, CheckMode::kReport);
}

TEST(OptionsTest, WrongWordListsTheRightOnes) {
  EXPECT_EQ(With("MGPU_CHECK", "fatal").error().message,
            "MGPU_CHECK: \"fatal\" is not one of: report, warn, error, off");
}

TEST(OptionsTest, NumbersAreWholeAndInRange) {
  EXPECT_EQ(With("MGPU_SEED", "18446744073709551615")->seed, UINT64_MAX);
  EXPECT_EQ(With("MGPU_SEED", "0x1F")->seed, 31);
  for (const char* wrong :
       {"0", "-1", "2x", "1.5", "1025", "99999999999999999999"}) {
    EXPECT_THAT(With("MGPU_THREADS", wrong).error().message,
                HasSubstr("from 1 to 1024"));
  }
}

TEST(OptionsTest, SizesTakeBinaryUnits) {
  EXPECT_EQ(With("MGPU_DEVICE_MEMORY", "4096")->device_memory, 4096);
  EXPECT_EQ(With("MGPU_DEVICE_MEMORY", "3k")->device_memory, 3072);
  EXPECT_EQ(With("MGPU_DEVICE_MEMORY", "2 GiB")->device_memory, 2147483648);
  for (const char* wrong : {"0", "G", "2T", "1.5G", "4X", "17179869185G"}) {
    EXPECT_FALSE(With("MGPU_DEVICE_MEMORY", wrong)) << wrong;
  }
}

TEST(OptionsTest, FaultsAreAList) {
  EXPECT_THAT(
      With("MGPU_FAULT", "Alloc:3, launch=2,device")->faults,
      ElementsAre(Fault{Fault::Site::kAlloc, 3}, Fault{Fault::Site::kLaunch, 2},
                  Fault{Fault::Site::kDevice, 1}));
  for (const char* wrong : {"alloc:0", "copy:1", "alloc:", "alloc:1,"}) {
    EXPECT_THAT(With("MGPU_FAULT", wrong).error().message,
                HasSubstr("launch:N"));
  }
}

TEST(OptionsTest, PathsKeepTheirCaseAndSpaces) {
  EXPECT_EQ(With("MGPU_REPORT", " My Report.jsonl")->report,
            " My Report.jsonl");
}

}  // namespace
}  // namespace mgpu

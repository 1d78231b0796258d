#include "runtime/mock/mock_backend.h"

#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <array>
#include <string>

#include "mgpu/extensions.h"
#include "mgpu/mgpu.h"
#include "runtime/result.h"

namespace mgpu {
namespace {

using ::testing::_;
using ::testing::HasSubstr;
using ::testing::NiceMock;
using ::testing::Return;

void LaunchScale(int factor) {
  std::array<void*, 1> params = {&factor};
  mgpuLaunchKernel(mgpuModuleGetFunction(mgpuModuleLoadJIT("", 2), "scale"), 4,
                   1, 1, 32, 2, 1, 0, nullptr, params.data(), nullptr, 1);
}

TEST(MockBackendTest, GivesUsableValuesWithAndWithoutAMock) {
  const auto check = [] {
    EXPECT_STREQ(mgpuBackendName(), "mock");
    EXPECT_NE(mgpuStreamCreate(), mgpuStreamCreate());
    EXPECT_NE(mgpuEventCreate(), nullptr);
    auto* memory = static_cast<int*>(mgpuMemAlloc(8, nullptr, 1));
    EXPECT_EQ(memory[1], 0);
    mgpuMemFree(memory, nullptr);
  };
  check();
  const NiceMock<MockBackend> gpu;
  check();
}

TEST(MockBackendTest, MatchersTellLaunchesApart) {
  NiceMock<MockBackend> gpu;
  EXPECT_CALL(gpu, Launch(IsKernel("scale"), HasShape({4}, {32, 2}), nullptr));
  EXPECT_CALL(gpu, Launch(_, HasArgument<int>(0, 3), _));
  EXPECT_CALL(gpu, Launch(IsKernel("other"), _, _)).Times(0);
  EXPECT_CALL(gpu, Launch(_, HasShape({4}, {32}), _)).Times(0);
  LaunchScale(2);
  LaunchScale(3);
}

TEST(MockBackendTest, AWrongLaunchFailsTheTest) {
  NiceMock<MockBackend> gpu;
  EXPECT_CALL(gpu, Launch).Times(0);
  EXPECT_NONFATAL_FAILURE(LaunchScale(2), "4x1x1 blocks of 32x2x1 threads");
}

TEST(MockBackendTest, AnErrorBecomesAFinding) {
  NiceMock<MockBackend> gpu;
  EXPECT_CALL(gpu, Allocate(64, false, _))
      .WillOnce(Return(Fail(Kind::kOutOfMemory, "the mock is full")));
  testing::internal::CaptureStderr();
  EXPECT_EQ(mgpuMemAlloc(64, nullptr, 0), nullptr);
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              HasSubstr("out-of-memory: the mock is full"));
}

TEST(MockBackendTest, TwoAtOnceFailTheTest) {
  const MockBackend first;
  EXPECT_NONFATAL_FAILURE(MockBackend(), "Only one");
}

}  // namespace
}  // namespace mgpu

#include "runtime/call.h"

#include <gtest/gtest.h>

namespace mgpu {
namespace {

__attribute__((noinline)) const void* FirstCaller() {
  const CallScope scope("mgpuMemcpy", __builtin_return_address(0));
  return CurrentCall().callers[0];
}

__attribute__((noinline)) bool HelperLearnsItsCaller() {
  return FirstCaller() == __builtin_return_address(0);
}

TEST(CallTest, TwoCallersOfAHelperAtOneDepthAreToldApart) {
  for (int round = 0; round < 3; ++round) {
    EXPECT_TRUE(HelperLearnsItsCaller());
    EXPECT_TRUE(HelperLearnsItsCaller());
  }
}

}  // namespace
}  // namespace mgpu

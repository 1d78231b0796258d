// When the C ABI takes a backend's shortcut, seen on the fake driver.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>

#include "mgpu/mgpu.h"
#include "runtime/backend_factory.h"
#include "runtime/driver/driver_backend.h"
#include "runtime/driver/testing/fake_driver.h"
#include "runtime/text.h"

namespace mgpu {
namespace {

using ::testing::AllOf;
using ::testing::ExitedWithCode;
using ::testing::HasSubstr;

driver::FakeDriver* fake = nullptr;

// Settings are read once, so each test has a process of its own. The first call
// makes the backend, and the shortcut shows in a batch of events.
[[noreturn]] void RunWith(const char* variable, const std::string& value) {
  setenv(variable, value.c_str(), /*overwrite=*/1);
  MgpuStream stream = mgpuStreamCreate();
  MgpuEvent event = mgpuEventCreate();
  mgpuEventRecord(event, stream);
  mgpuEventDestroy(event);
  mgpuStreamWaitEvent(stream, event);
  std::fputs(Join(fake->calls, ", ").c_str(), stderr);
  std::exit(0);
}

TEST(ShortcutDeathTest, WhatItDeclinesIsAFindingOfTheSameCall) {
  EXPECT_EXIT(RunWith("MGPU_CHECK", "warn"), ExitedWithCode(0),
              AllOf(HasSubstr("is a destroyed event"),
                    HasSubstr("in mgpuStreamWaitEvent"),
                    testing::EndsWith("create 32 events, record")));
}

TEST(ShortcutDeathTest, ADriversErrorIsAFinding) {
  const auto record_on_a_lost_device = [] {
    setenv("MGPU_CHECK", "error", /*overwrite=*/1);
    MgpuEvent event = mgpuEventCreate();
    fake->lost = true;
    mgpuEventRecord(event, mgpuStreamCreate());
  };
  EXPECT_EXIT(record_on_a_lost_device(), ExitedWithCode(66),
              HasSubstr("the device is lost\n  in mgpuEventRecord"));
}

TEST(ShortcutDeathTest, NoCallEscapesTheLog) {
  EXPECT_EXIT(RunWith("MGPU_LOG", "1"), ExitedWithCode(0),
              HasSubstr("call 3: mgpuEventRecord(event=0x400, stream=0x200)"));
}

TEST(ShortcutDeathTest, NoCallEscapesAWrapper) {
  EXPECT_EXIT(RunWith("MGPU_TRACE", testing::TempDir() + "trace.json"),
              ExitedWithCode(0), testing::EndsWith("create event, record"));
}

}  // namespace

Result<std::unique_ptr<Backend>> CreateBackend(const BackendContext& context) {
  auto made = std::make_unique<driver::FakeDriver>();
  fake = made.get();
  return std::make_unique<driver::DriverBackend<driver::FakeDriver>>(
      std::move(made), context);
}

std::string DescribeBackends(const BackendContext&) { return "fake"; }

}  // namespace mgpu

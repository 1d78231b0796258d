// What the MGPU_* variables do to libmgpu.so. They are read once, so each case
// runs in a child that is forked before the first call.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <cstdlib>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <string>

#include "mgpu/mgpu.h"
#include "support/file.h"

namespace mgpu {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ExitedWithCode;
using ::testing::HasSubstr;
using ::testing::Not;

// Its kernel stores 1 at its argument.
constexpr char kModule[] = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry mark(.param .u64 flag) {
  .reg .b64 %at;
  ld.param.u64 %at, [flag];
  st.global.u32 [%at], 1;
})";

// Exits with what `calls` returns.
[[noreturn]] void RunWith(std::initializer_list<std::string> settings,
                          int (*calls)()) {
  setenv("MGPU_BACKEND", "sim", /*replace=*/1);
  setenv("MGPU_CHECK", "warn", /*replace=*/1);
  for (const std::string& setting : settings)
    putenv(const_cast<char*>(setting.c_str()));
  std::exit(calls());
}

// These make three attempts, and return a bit for each that had its effect.
int ThreeAllocations() {
  int worked = 0;
  for (int i = 0; i < 3; ++i)
    worked |= int{mgpuMemAlloc(600, nullptr, false) != nullptr} << i;
  return worked;
}

int ThreeLoads() {
  int worked = 0;
  for (int i = 0; i < 3; ++i)
    worked |= int{mgpuModuleLoadJIT(kModule, 0) != nullptr} << i;
  return worked;
}

int ThreeLaunches() {
  static int flags[3];
  mgpuMemHostRegister(flags, sizeof flags);
  MgpuFunction mark =
      mgpuModuleGetFunction(mgpuModuleLoadJIT(kModule, 0), "mark");
  MgpuStream stream = mgpuStreamCreate();
  for (int& flag : flags) {
    void* argument = &flag;
    void* params[] = {&argument};
    mgpuLaunchKernel(mark, 1, 1, 1, 1, 1, 1, 0, stream, params, nullptr, 1);
  }
  mgpuStreamSynchronize(stream);
  return flags[0] | flags[1] << 1 | flags[2] << 2;
}

TEST(SettingsTest, ACleanRunPrintsNothing) {
  EXPECT_EXIT(RunWith({}, ThreeLaunches), ExitedWithCode(0b111),
              testing::IsEmpty());
}

TEST(SettingsTest, AWrongValueIsWrongUsage) {
  EXPECT_EXIT(RunWith({"MGPU_SCHEDULE=soon"}, ThreeLoads), ExitedWithCode(2),
              "MGPU_SCHEDULE: \"soon\" is not one of: eager, lazy, random");
  EXPECT_EXIT(RunWith({"MGPU_TRACE=/"}, ThreeLoads), ExitedWithCode(2),
              "cannot write the trace");
}

TEST(SettingsTest, OnlyTheNthCallFails) {
  EXPECT_EXIT(RunWith({"MGPU_FAULT=alloc:2"}, ThreeAllocations),
              ExitedWithCode(0b101), "out-of-memory");
  EXPECT_EXIT(RunWith({"MGPU_FAULT=load:1,load:3"}, ThreeLoads),
              ExitedWithCode(0b010), "2 times in all");
  EXPECT_EXIT(RunWith({"MGPU_FAULT=launch:2"}, ThreeLaunches),
              ExitedWithCode(0b101), "driver-error");
}

TEST(SettingsTest, ALostDeviceFailsEveryLaterCall) {
  EXPECT_EXIT(RunWith({"MGPU_FAULT=device:2"}, ThreeLaunches),
              ExitedWithCode(0b001),
              AllOf(HasSubstr("the device is lost"),
                    HasSubstr("in mgpuStreamSynchronize")));
}

TEST(SettingsTest, AFaultIsFatalWhenChecksAreErrors) {
  EXPECT_EXIT(
      RunWith({"MGPU_FAULT=alloc:3", "MGPU_CHECK=error"}, ThreeAllocations),
      ExitedWithCode(66), "out-of-memory");
}

TEST(SettingsTest, TheDevicesMemoryCanBeSmall) {
  EXPECT_EXIT(RunWith({"MGPU_DEVICE_MEMORY=1K"}, ThreeAllocations),
              ExitedWithCode(0b001), "out-of-memory");
}

TEST(SettingsTest, TheLogHasALinePerCall) {
  EXPECT_EXIT(
      RunWith({"MGPU_LOG=1"}, ThreeLaunches), ExitedWithCode(0b111),
      AllOf(ContainsRegex("call 3: mgpuModuleGetFunction.module=0x[0-9a-f]+, "
                          "name=\"mark\". = 0x[^\n]*\nmgpu: call 4: "),
            HasSubstr("config={grid 1x1x1 block 1x1x1 smem 0}"),
            HasSubstr("call 8: mgpuStreamSynchronize"),
            Not(HasSubstr("call 9"))));
}

TEST(SettingsTest, ATraceSurvivesAKill) {
  const std::string path = testing::TempDir() + "killed.json";
  const auto launch_and_die = [] { return ThreeLaunches() + raise(SIGKILL); };
  EXPECT_EXIT(
      RunWith({"MGPU_TRACE=" + path, "MGPU_SCHEDULE=lazy"}, launch_and_die),
      testing::KilledBySignal(SIGKILL), "");
  const nlohmann::json trace =
      nlohmann::json::parse(ReadTextFile(path).value());
  std::vector<std::string> outline;
  for (const nlohmann::json& event : trace["traceEvents"]) {
    const std::string name = event.value("name", "");
    if (name == "thread_name") outline.push_back(event["args"]["name"]);
    if (name.starts_with("kernel") || name == "mgpuStreamSynchronize" ||
        event["ph"] == "f")
      outline.push_back(name);
  }
  constexpr char kKernel[] = "kernel \"mark\"";
  EXPECT_THAT(outline, testing::ElementsAre("host thread 1", "stream #1",
                                            "mgpuStreamSynchronize", kKernel,
                                            kKernel, kKernel, "wait"));
}

TEST(SettingsTest, ATraceOnAFullDiskStopsNothing) {
  EXPECT_EXIT(RunWith({"MGPU_TRACE=/dev/full"}, ThreeLaunches),
              ExitedWithCode(0b111), "No space left");
}

}  // namespace
}  // namespace mgpu

// Checking an update in place takes at most half the buffer's size in memory.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "runtime/backend.h"
#include "runtime/testing/collecting_sink.h"
#include "sim/check/kernel/kernel_checker.h"
#include "sim/check/shadow/footprint.h"
#include "sim/check/shadow/initialized_bytes.h"
#include "sim/ptx/testing/harness.h"

namespace mgpu::sim::kernel {
namespace {

constexpr uint32_t kBytes = 64 << 20;

struct Update {
  std::string_view name;
  LaunchConfig config;
  std::string_view body;  // It finds the thread's index in %i.
  uint64_t written = kBytes;
};

const Update kUpdates[] = {
    {"words", {.grid = {kBytes / 4 / 256}, .block = {256}}, R"(
      mad.wide.u32 %a, %i, 4, %a;
      ld.global.u32 %v, [%a];
      add.u32 %v, %v, 1;
      st.global.u32 [%a], %v;)"},
    {"bytes in a loop", {.grid = {64}, .block = {256}}, R"(
    again:
      mad.wide.u32 %b, %i, 1, %a;
      ld.global.u8 %v, [%b];
      add.u32 %v, %v, 1;
      st.global.u8 [%b], %v;
      add.u32 %i, %i, 16384;
      setp.lt.u32 %p, %i, 67108864;
      @%p bra again;)"},
    {"every other word",
     {.grid = {kBytes / 8 / 64}, .block = {64}},
     R"(
      mad.wide.u32 %a, %i, 8, %a;
      ld.global.u32 %v, [%a];
      add.u32 %v, %v, 1;
      st.global.u32 [%a], %v;)",
     kBytes / 2},
    {"tiles", {.grid = {256, 256}, .block = {16, 16}}, R"(
      mov.u32 %v, %ctaid.y;
      mad.lo.u32 %i, %v, 65536, %i;
      mov.u32 %v, %tid.y;
      mad.lo.u32 %i, %v, 4096, %i;
      mad.wide.u32 %a, %i, 4, %a;
      ld.global.u32 %v, [%a];
      add.u32 %v, %v, 1;
      st.global.u32 [%a], %v;)"},
};

constexpr std::string_view kPrologue = R"(
.visible .entry update(.param .u64 data) {
  .reg .pred %p;
  .reg .b32 %i, %v, %t;
  .reg .b64 %a, %b;
  ld.param.u64 %a, [data];
  mov.u32 %i, %ntid.x;
  mov.u32 %v, %ctaid.x;
  mov.u32 %t, %tid.x;
  mad.lo.u32 %i, %i, %v, %t;
)";

uint64_t PeakBytes() {
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<uint64_t>(usage.ru_maxrss) << 10;
}

TEST(ShadowSize, OfAnUpdateInPlace) {
  ptx::Harness harness(Simd::kAuto, 2);
  const uint64_t data = harness.Allocate(kBytes);
  std::memset(harness.buffer(data).bytes(), 1, kBytes);
  harness.buffer(data).Attached<InitializedBytes>().Mark({0, kBytes});
  const uint64_t before = PeakBytes();
  ASSERT_GT(before, kBytes);
  for (const Update& update : kUpdates) {
    SCOPED_TRACE(update.name);
    CollectingSink sink;
    KernelChecker checker(sink, {});
    harness.observer = &checker;
    ASSERT_EQ(harness.Run(std::string(kPrologue).append(update.body) + "\n}",
                          update.config, {data}),
              "");
    checker.Finish();
    EXPECT_EQ(checker.TakeFootprint().at(0)[Use::kWritten].size(),
              update.written);
    EXPECT_THAT(sink.findings(), testing::IsEmpty());
    ASSERT_LE(PeakBytes() - before, kBytes / 2);
  }
}

}  // namespace
}  // namespace mgpu::sim::kernel

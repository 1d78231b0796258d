// Each kind of finding through the C ABI: a program with the bug, and its twin
// without.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "runtime/kind.h"
#include "tests/support/gpu.h"
#include "tests/support/process.h"

namespace mgpu::sim::test {
namespace {

struct Case {
  Kind kind;
  void (*program)(MgpuStream stream, bool has_bug);
  int exit_code = kExitFinding;  // 0 for a warning.
};

const std::array kCases = {
    Case{Kind::kRace,
         [](MgpuStream stream, bool has_bug) {
           Word* const data = Device(8);
           const MgpuStream other = mgpuStreamCreate();
           Step(stream, data, data, 8);
           if (!has_bug) Wait(other, stream);
           Copy(other, Pageable(8), data, 8);
         }},
    Case{Kind::kKernelRace,
         [](MgpuStream stream, bool has_bug) {
           Launch(has_bug ? "store_own_index" : "count", stream, 64,
                  {Device(1)});
         }},
    Case{Kind::kUseAfterFree,
         [](MgpuStream stream, bool has_bug) {
           Word* const data = Device(8);
           if (has_bug) mgpuMemFree(data, stream);
           Step(stream, data, data, 8);
           if (!has_bug) mgpuMemFree(data, stream);
         }},
    Case{Kind::kOutOfBounds,
         [](MgpuStream stream, bool has_bug) {
           Step(stream, Device(8), Device(9), has_bug ? 9 : 8);
         }},
    Case{Kind::kMisaligned,
         [](MgpuStream stream, bool has_bug) {
           const auto* const bytes = reinterpret_cast<char*>(Device(8));
           Launch("store_own_index", stream, 1, {bytes + (has_bug ? 2 : 4)});
         }},
    Case{Kind::kUninitializedRead,
         [](MgpuStream stream, bool has_bug) {
           Word* const data = Uninitialized(8);
           Fill(stream, data, has_bug ? 7 : 8);
           Step(stream, data, data, 8);
         }},
    Case{Kind::kInvalidHandle,
         [](MgpuStream /*stream*/, bool has_bug) {
           const MgpuEvent event = mgpuEventCreate();
           mgpuEventDestroy(event);
           if (has_bug) mgpuEventDestroy(event);
         }},
    Case{Kind::kInvalidArgument,
         [](MgpuStream stream, bool has_bug) {
           Launch("empty", stream, has_bug ? 1025 : 1024, {});
         }},
    Case{Kind::kHostMemoryAccess,
         [](MgpuStream stream, bool has_bug) {
           Step(stream, Device(8), has_bug ? Pageable(8) : Registered(8), 8);
         }},
    Case{Kind::kDeviceMemoryAccess,
         [](MgpuStream /*stream*/, bool has_bug) {
           volatile Word* const data = has_bug ? Device(8) : Shared(8);
           data[3] = 1;
         }},
    Case{Kind::kDeadlock,
         [](MgpuStream stream, bool has_bug) {
           Word* const flag = Device(1);
           Word* const data = Device(1);
           Gate(stream, flag);
           if (!has_bug) Publish(mgpuStreamCreate(), data, flag, true);
         }},
    Case{Kind::kDivergence,
         [](MgpuStream stream, bool has_bug) {
           Launch("split_barrier", stream, has_bug ? 64 : 32, {});
         }},
    Case{Kind::kArithmetic,
         [](MgpuStream stream, bool has_bug) {
           Launch("divide_by_distance_to_1", stream, has_bug ? 2 : 1,
                  {Device(2)});
         },
         0},
    Case{Kind::kDeviceAssert,
         [](MgpuStream stream, bool has_bug) {
           Launch("trap_unless_null", stream, 1, {has_bug ? "" : nullptr});
         }},
    Case{Kind::kOutOfMemory,
         [](MgpuStream /*stream*/, bool has_bug) {
           Uninitialized(size_t{1} << (has_bug ? 44 : 20));
         }},
    Case{Kind::kUnsupported,
         [](MgpuStream stream, bool has_bug) {
           Launch(has_bug ? "sample_texture" : "empty", stream, 1, {});
         },
         kExitUnsupported},
    Case{Kind::kUnawaitedWork,
         [](MgpuStream stream, bool has_bug) {
           Copy(has_bug ? mgpuStreamCreate() : stream, Registered(8), Device(8),
                8);
         }},
    Case{Kind::kUnrecordedEvent,
         [](MgpuStream stream, bool has_bug) {
           const MgpuEvent event = mgpuEventCreate();
           if (!has_bug) mgpuEventRecord(event, nullptr);
           mgpuStreamWaitEvent(stream, event);
         },
         0},
    Case{Kind::kLeak,
         [](MgpuStream stream, bool has_bug) {
           Word* const data = Uninitialized(8);
           if (!has_bug) mgpuMemFree(data, stream);
         },
         0},
};

class FindingsTest : public testing::TestWithParam<Case> {
 protected:
  static Outcome Run(const char* schedule, bool has_bug) {
    const Case& test = GetParam();
    return RunProgram({.schedule = schedule,
                       .check = "error",
                       .leaks = test.kind == Kind::kLeak},
                      [&] {
                        const MgpuStream stream = mgpuStreamCreate();
                        test.program(stream, has_bug);
                        mgpuStreamSynchronize(stream);
                        mgpuStreamDestroy(stream);
                      });
  }
};

TEST_P(FindingsTest, BugIsReported) {
  const Case& test = GetParam();
  const std::string finding = (test.exit_code == 0 ? "warning: " : "") +
                              std::string(KindName(test.kind));
  for (const char* schedule : kSchedules) {
    const Outcome outcome = Run(schedule, /*has_bug=*/true);
    EXPECT_EQ(outcome.findings, std::vector{finding}) << schedule << outcome;
    EXPECT_EQ(outcome.exit_code, test.exit_code) << schedule << outcome;
  }
}

TEST_P(FindingsTest, TwinIsSilent) {
  for (const char* schedule : kSchedules) {
    const Outcome outcome = Run(schedule, /*has_bug=*/false);
    EXPECT_EQ(outcome.output, "") << schedule;
    EXPECT_EQ(outcome.exit_code, 0) << schedule;
  }
}

INSTANTIATE_TEST_SUITE_P(EachKind, FindingsTest, testing::ValuesIn(kCases),
                         [](const testing::TestParamInfo<Case>& test) {
                           std::string name(KindName(test.param.kind));
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

// The simulator has no driver, so it has no `driver-error`. An
// `unfinished-kernel` has tests of its own.
static_assert(kCases.size() + 2 == kKindNames.size());

}  // namespace
}  // namespace mgpu::sim::test

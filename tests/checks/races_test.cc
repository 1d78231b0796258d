// Races between operations, through the C ABI.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>

#include "tests/support/gpu.h"
#include "tests/support/process.h"

namespace mgpu::sim::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// Gives `program` two streams, and waits for both afterwards.
template <typename Program>
std::function<void()> OnTwoStreams(const Program& program) {
  return [program] {
    const MgpuStream first = mgpuStreamCreate();
    const MgpuStream second = mgpuStreamCreate();
    program(first, second);
    Synchronize({second, first});
  };
}

TEST(RaceTest, MessageIsTheSameUnderEverySchedule) {
  for (const char* schedule : kSchedules) {
    const Outcome outcome = RunProgram(
        {.schedule = schedule}, OnTwoStreams([](MgpuStream a, MgpuStream b) {
          Word* const data = Device(64);
          Step(a, data, data, 32);
          Copy(b, Pageable(60), data + 4, 60);
        }));
    EXPECT_THAT(
        outcome.output,
        AllOf(HasSubstr("error: race on bytes [16, 128) of device buffer #1"),
              HasSubstr("written by kernel \"step\" on stream #1"),
              HasSubstr("read by a copy to the host on stream #2"),
              HasSubstr("Nothing orders them. Record an event on stream #1 "
                        "after the kernel and make stream #2 wait for it.")));
  }
}

TEST(RaceTest, AdviceNamesAnEventThatWasRecordedTooSoon) {
  const Outcome outcome =
      RunProgram({}, OnTwoStreams([](MgpuStream a, MgpuStream b) {
                   Word* const data = Device(8);
                   Wait(b, a);
                   Fill(a, data, 8);
                   Step(b, data, data, 8);
                 }));
  EXPECT_THAT(outcome.output,
              HasSubstr("stream #2 waits for an event of stream "
                        "#1 that was recorded before the fill"));
}

TEST(RaceTest, IsExactToTheByte) {
  for (const int offset : {3, 4}) {
    ExpectFindings(offset == 3 ? Findings{"race"} : Findings{},
                   OnTwoStreams([=](MgpuStream a, MgpuStream b) {
                     Word* const data = Device(64);
                     Step(a, data, data, 32, 2);
                     Launch("store_byte", b, 1,
                            {reinterpret_cast<char*>(data + 10) + offset});
                   }));
  }
}

TEST(RaceTest, OneMissingWaitIsOneFinding) {
  ExpectFindings({"race"}, OnTwoStreams([](MgpuStream a, MgpuStream b) {
                   Word* const x = Uninitialized(8);
                   Word* const y = Uninitialized(8);
                   Fill(a, x, 8);
                   Copy(a, y, Pageable(8), 8);
                   Step(b, y, x, 8);
                   Copy(b, Pageable(8), x, 8);
                 }));
}

TEST(RaceTest, ALoopIsOneFinding) {
  ExpectFindings({"race"}, OnTwoStreams([](MgpuStream a, MgpuStream b) {
                   Word* const data = Device(8);
                   for (int i = 0; i < 50; ++i) {
                     Fill(a, data, 8);
                     Step(b, data, data, 8);
                   }
                 }));
}

TEST(RaceTest, TwoMissingWaitsAreTwoFindings) {
  ExpectFindings({"race", "race"}, OnTwoStreams([](MgpuStream a, MgpuStream b) {
                   Word* const x = Device(8);
                   Word* const y = Device(8);
                   Fill(a, x, 8);
                   Step(b, x, x, 8);
                   Fill(a, y, 8);
                   Copy(b, Pageable(8), y, 8);
                 }));
}

TEST(RaceTest, ASuppressedRaceHidesNoOther) {
  ExpectFindings({"race"}, OnTwoStreams([](MgpuStream a, MgpuStream b) {
                   Word* const x = Device(8);
                   Word* const y = Device(8);
                   Fill(a, x, 8);
                   Fill(a, y, 8);
                   Step(b, x, x, 8);
                   Launch("store_byte", b, 1, {y});
                 }),
                 {.suppressions = "race:step\n"});
}

TEST(RaceTest, AParkedKernelRaces) {
  ExpectFindings({"race"}, OnTwoStreams([](MgpuStream a, MgpuStream b) {
                   Word* const data = Device(1);
                   Word* const flag = Registered(1);
                   Launch("store_then_gate", a, 1, {flag, data});
                   Copy(b, Pageable(1), data, 1);
                   Launch("count", b, 1, {flag});
                 }));
}

TEST(RaceTest, AtomicsRaceOnlyWithPlainAccesses) {
  for (const std::string other : {"count", "store_own_index"}) {
    ExpectFindings(other == "count" ? Findings{} : Findings{"race"},
                   OnTwoStreams([=](MgpuStream a, MgpuStream b) {
                     Word* const counter = Device(1);
                     Launch("count", a, 32, {counter});
                     Launch(other.c_str(), b, 1, {counter});
                   }));
  }
}

TEST(RaceTest, AFencedFlagOrdersAllThatIsAroundIt) {
  for (const bool fence : {true, false}) {
    ExpectFindings(fence ? Findings{} : Findings{"race"},
                   OnTwoStreams([=](MgpuStream a, MgpuStream b) {
                     Word* const data = Device(8);
                     Word* const flag = Device(1);
                     Gate(b, flag);
                     Step(b, data, data, 8);
                     Fill(a, data, 8);
                     Publish(a, data, flag, fence);
                   }));
  }
}

TEST(RaceTest, AFlagOrdersNothingThatFollowsIt) {
  ExpectFindings({"race"}, OnTwoStreams([](MgpuStream a, MgpuStream b) {
                   Word* const data = Device(8);
                   Word* const flag = Device(1);
                   Publish(a, data, flag, /*fence=*/true);
                   Fill(a, data, 8);
                   Gate(b, flag);
                   Step(b, data, data, 8);
                 }));
}

TEST(RaceTest, AFlagDoesNotOrderTheWriteAfterItsRelease) {
  ExpectFindings({"race"}, OnTwoStreams([](MgpuStream a, MgpuStream b) {
                   Word* const words = Device(2);
                   Launch("publish_too_soon", a, 1, {&words[0], &words[1]});
                   Gate(b, &words[1]);
                   Step(b, words, words, 1);
                 }));
}

TEST(RaceTest, AFlagDoesNotOrderTheWriteBeforeTheSpin) {
  ExpectFindings({"race"}, OnTwoStreams([](MgpuStream a, MgpuStream b) {
                   Word* const words = Device(2);
                   Publish(a, &words[0], &words[1], /*fence=*/true);
                   Launch("store_then_gate", b, 1, {&words[1], &words[0]});
                 }));
}

enum class Guard : uint8_t { kNothing, kBarrier, kDeviceFence, kSystemFence };

void Consume(MgpuStream stream, Word* data, Word* flag, Guard guard) {
  Launch("consume", stream, 1,
         {data, flag, reinterpret_cast<void*>(static_cast<uintptr_t>(guard))});
}

TEST(RaceTest, AKernelMustAcquireAnothersFlag) {
  const auto program = [](Guard guard) {
    return OnTwoStreams([=](MgpuStream a, MgpuStream b) {
      Word* const words = Device(2);
      Consume(b, &words[0], &words[1], guard);
      Launch("publish_to_device", a, 1, {&words[0], &words[1]});
    });
  };
  ExpectFindings({"race"}, program(Guard::kNothing));
  ExpectFindings({"warning: race"}, program(Guard::kBarrier));
  ExpectFindings({}, program(Guard::kDeviceFence));
  EXPECT_THAT(RunProgram({}, program(Guard::kNothing)).output,
              HasSubstr("acquire"));
}

TEST(RaceTest, AdviceNamesTheFenceThatAFlagLacks) {
  const Outcome outcome =
      RunProgram({}, OnTwoStreams([](MgpuStream a, MgpuStream b) {
                   Word* const words = Device(2);
                   Publish(a, &words[0], &words[1], /*fence=*/false);
                   Consume(b, &words[0], &words[1], Guard::kDeviceFence);
                 }));
  EXPECT_THAT(outcome.output, HasSubstr("make that write a release"));
}

TEST(RaceTest, FencesBetweenDevicesNeedSystemScope) {
  const auto program = [](const char* publish, Guard guard) {
    return [=] {
      Word* const data = Registered(1);
      Word* const flag = Registered(1);
      const MgpuStream near = mgpuStreamCreate();
      Consume(near, data, flag, guard);
      mgpuSetDefaultDevice(1);
      const MgpuStream far = mgpuStreamCreate();
      Launch(publish, far, 1, {data, flag});
      Synchronize({near, far});
    };
  };
  ExpectFindings({}, program("publish", Guard::kSystemFence));
  ExpectFindings({"race"}, program("publish", Guard::kDeviceFence));
  ExpectFindings({"race"}, program("publish_to_device", Guard::kSystemFence));
}

TEST(RaceTest, AFenceForTheHostNeedsSystemScope) {
  for (const bool is_wide : {false, true}) {
    ExpectFindings(is_wide ? Findings{} : Findings{"race"},
                   OnTwoStreams([=](MgpuStream a, MgpuStream b) {
                     Word* const data = Registered(1);
                     Word* const flag = Registered(1);
                     Launch(is_wide ? "publish" : "publish_to_device", a, 1,
                            {data, flag});
                     while (std::atomic_ref(*flag) == 0) continue;
                     Fill(b, data, 1);
                   }));
  }
}

TEST(RaceTest, AnotherLaunchPassesOrderBetweenTwoBlocks) {
  for (const bool fence : {true, false}) {
    ExpectFindings(fence ? Findings{} : Findings{"kernel-race"},
                   OnTwoStreams([=](MgpuStream a, MgpuStream b) {
                     Word* const words = Device(4);
                     Launch("hand_over", a, 1,
                            {&words[2], words, fence ? words : nullptr}, 2);
                     Gate(b, &words[0]);
                     Publish(b, &words[3], &words[1], /*fence=*/true);
                   }));
  }
}

TEST(RaceTest, TheHostPassesOrderBetweenTwoBlocks) {
  for (const bool fence : {true, false}) {
    ExpectFindings(fence ? Findings{} : Findings{"kernel-race"}, [=] {
      Word* const flags = Registered(2);
      Launch("hand_over", nullptr, 1,
             {Device(1), flags, fence ? flags : nullptr}, 2);
      while (std::atomic_ref(flags[0]) == 0) continue;
      std::atomic_ref(flags[1]).store(1);
      Synchronize({nullptr});
    });
  }
}

TEST(RaceTest, TheHostPassesOrderThroughTheSameWordOrAnotherBuffer) {
  for (const bool same : {true, false}) {
    ExpectFindings({}, [=] {
      Word* const out = Registered(1);
      Word* const back = same ? out : Registered(1);
      Launch("hand_over_by_count", nullptr, 1, {Device(1), out, back}, 2);
      while (std::atomic_ref(*out) == 0) continue;
      std::atomic_ref(*back).store(2);
      Synchronize({nullptr});
    });
  }
}

TEST(RaceTest, AHostThatOnlyWaitsPassesNoOrder) {
  for (const auto allocate : {Shared, Registered}) {
    for (const uintptr_t stride : {0, 1}) {
      ExpectFindings(stride == 0 ? Findings{} : Findings{"kernel-race"}, [=] {
        Launch("count_under_lock", nullptr, 1,
               {Device(1), allocate(4), reinterpret_cast<void*>(stride)}, 4);
        Synchronize({nullptr});
      });
    }
    ExpectFindings({"kernel-race"}, [=] {
      Launch("mirror_and_count", nullptr, 64, {Device(64), allocate(64)});
      Synchronize({nullptr});
    });
  }
}

TEST(RaceTest, AdviceWarnsOfAWaitThatCouldNeverEnd) {
  for (const char* schedule : kSchedules) {
    for (const bool gated : {true, false}) {
      const Outcome outcome = RunProgram(
          {.schedule = schedule}, OnTwoStreams([=](MgpuStream a, MgpuStream b) {
            Word* const words = Device(2);
            if (gated) Gate(a, &words[1]);
            Step(a, words, words, 1);
            Publish(b, &words[0], &words[1], /*fence=*/false);
          }));
      EXPECT_EQ(outcome.findings, Findings{"race"});
      EXPECT_EQ(outcome.output.find("would deadlock") != std::string::npos,
                gated)
          << outcome;
    }
  }
}

TEST(RaceTest, AFreeWaitsExceptUnderStrict) {
  const auto program = OnTwoStreams([](MgpuStream a, MgpuStream b) {
    Word* const data = Device(8);
    Step(a, Device(8), data, 8);
    mgpuMemFree(data, b);
  });
  ExpectFindings({}, program, {.profile = "cuda"});
  ExpectFindings({}, program, {.profile = "hip"});
  ExpectFindings({"race"}, program, {.profile = "strict"});
}

TEST(RaceTest, NoVendorMakesTheHostWaitForAnUpload) {
  for (const char* profile : {"cuda", "hip"}) {
    for (const bool waits : {false, true}) {
      ExpectFindings(waits ? Findings{} : Findings{"race"},
                     OnTwoStreams([&](MgpuStream a, MgpuStream b) {
                       Word* const data = Device(8);
                       Word* const out = Device(8);
                       Copy(a, data, Pageable(8), 8);
                       if (waits) Wait(b, a);
                       Step(b, out, data, 8);
                     }),
                     {.profile = profile});
    }
  }
}

TEST(RaceTest, ACopyThatSetsAFlagReleasesWhatCameBeforeIt) {
  for (const bool data_first : {false, true}) {
    ExpectFindings(data_first ? Findings{} : Findings{"race"},
                   OnTwoStreams([&](MgpuStream a, MgpuStream b) {
                     Word* const flag = Device(1);
                     Word* const data = Device(8);
                     Word* const out = Device(8);
                     Word one = 1;
                     Gate(a, flag);
                     Step(a, out, data, 8);
                     if (data_first) Fill(b, data, 8);
                     Copy(b, flag, &one, 1);
                     if (!data_first) Fill(b, data, 8);
                   }));
  }
}

TEST(RaceTest, AnAtomicThatChangesNothingMayPollWhatACopySets) {
  for (const char* kernel : {"gate_by_adding", "gate_by_swapping"}) {
    ExpectFindings({}, OnTwoStreams([&](MgpuStream a, MgpuStream b) {
                     Word* const flag = Device(1);
                     Word one = 1;
                     Launch(kernel, a, 1, {flag});
                     Copy(b, flag, &one, 1);
                   }));
  }
}

TEST(RaceTest, ACopyThatPollsAFlagAcquiresWhatWasReleased) {
  for (const bool fence : {false, true}) {
    ExpectFindings(fence ? Findings{} : Findings{"race"},
                   OnTwoStreams([&](MgpuStream a, MgpuStream b) {
                     Word* const flag = Device(1);
                     Word* const data = Device(1);
                     Publish(a, data, flag, fence);
                     for (Word seen = 0; seen == 0; Synchronize({b})) {
                       Copy(b, &seen, flag, 1);
                     }
                     Copy(b, Pageable(1), data, 1);
                   }));
  }
}

TEST(DevicesTest, AKernelShouldNotUseAnotherDevicesBuffer) {
  for (const bool is_shared : {false, true}) {
    ExpectFindings(
        is_shared ? Findings{} : Findings{"warning: invalid-argument"}, [&] {
          Word* const data = is_shared ? Shared(8) : Device(8);
          mgpuSetDefaultDevice(1);
          Fill(nullptr, data, 8);
          Launch("publish", nullptr, 1, {data, data + 1});
          Synchronize({nullptr});
        });
  }
}

TEST(RaceTest, AtomicsOfTwoDevicesNeedSystemScope) {
  for (const bool is_wide : {false, true}) {
    ExpectFindings(is_wide ? Findings{} : Findings{"race"}, [&] {
      Word* const total = Shared(1);
      const MgpuStream near = mgpuStreamCreate();
      Launch("count_system_wide", near, 1, {total});
      mgpuSetDefaultDevice(1);
      const MgpuStream far = mgpuStreamCreate();
      Launch(is_wide ? "count_system_wide" : "count", far, 1, {total});
      Synchronize({near, far});
    });
  }
}

TEST(RaceTest, PageableCopiesTakeTurnsUnderStrict) {
  const auto program = OnTwoStreams([](MgpuStream a, MgpuStream b) {
    Word* const from = Device(8);
    Word* const to = Device(8);
    Word* const staging = Pageable(8);
    Copy(a, staging, from, 8);
    Copy(b, to, staging, 8);
  });
  ExpectFindings({}, program, {.profile = "cuda"});
  ExpectFindings({"race"}, program, {.profile = "strict"});
}

TEST(RaceTest, TheNullStreamOrdersOnlyUnderHip) {
  const auto program = OnTwoStreams([](MgpuStream a, MgpuStream b) {
    Word* const data = Device(8);
    Fill(a, data, 8);
    Launch("empty", nullptr, 1, {});
    Step(b, data, data, 8);
  });
  ExpectFindings({}, program, {.profile = "hip"});
  ExpectFindings({"race"}, program, {.profile = "cuda"});
}

TEST(RaceTest, AFreeWaitsForWhatItsDeviceWaitsFor) {
  for (const bool waits : {true, false}) {
    ExpectFindings(waits ? Findings{} : Findings{"race"}, [=] {
      Word* const data = Device(8);
      Word* const spare = Device(8);
      const MgpuStream near = mgpuStreamCreate();
      mgpuSetDefaultDevice(1);
      const MgpuStream far = mgpuStreamCreate();
      Fill(far, data, 8);
      if (waits) Wait(near, far);
      mgpuSetDefaultDevice(0);
      mgpuMemFree(spare, near);
      Fill(nullptr, data, 8);
    });
  }
}

TEST(UninitializedTest, AMissingWaitIsARaceAlone) {
  ExpectFindings({"race"}, OnTwoStreams([](MgpuStream a, MgpuStream b) {
                   Word* const out = Device(8);
                   Word* const data = Uninitialized(8);
                   Word* const relay = Uninitialized(8);
                   Copy(a, relay, data, 8);
                   Step(a, out, relay, 8);
                   Fill(b, data, 8);
                 }));
}

TEST(UninitializedTest, AWriteAfterTheWaitIsTooLate) {
  ExpectFindings({"uninitialized-read"},
                 OnTwoStreams([](MgpuStream a, MgpuStream b) {
                   Word* const data = Uninitialized(8);
                   Step(a, Device(8), data, 8);
                   Wait(b, a);
                   Fill(b, data, 8);
                 }));
}

TEST(UninitializedTest, CopiesCarryTheState) {
  for (const int count : {4, 5}) {
    ExpectFindings(count == 4 ? Findings{} : Findings{"uninitialized-read"},
                   OnTwoStreams([=](MgpuStream a, MgpuStream /*b*/) {
                     Word* const half = Uninitialized(8);
                     Word* const data = Device(8);
                     Fill(a, half, 4);
                     Copy(a, data, half, 8);
                     Step(a, data, data, count);
                   }));
  }
}

TEST(UninitializedTest, ACopyToTheHostOnlyWarns) {
  ExpectFindings({"warning: uninitialized-read"},
                 [] { Copy(nullptr, Pageable(8), Uninitialized(8), 8); },
                 {.check = "error"});
}

TEST(UninitializedTest, IsReportedAtExitIfNobodyWaits) {
  ExpectFindings({"uninitialized-read"},
                 [] { Step(nullptr, Device(8), Uninitialized(8), 8); });
}

TEST(UnawaitedWorkTest, CountsOnlyWritesThatTheHostCanSee) {
  ExpectFindings({}, [] { Step(nullptr, Device(8), Registered(8), 8); });
  ExpectFindings({}, [] { mgpuMemFree(Shared(8), nullptr); },
                 {.profile = "strict"});
  ExpectFindings({"unawaited-work"},
                 [] { Step(nullptr, Shared(8), Device(8), 8); });
  ExpectFindings({"unawaited-work"},
                 [] { Copy(nullptr, Pageable(8), Device(8), 8); },
                 {.profile = "strict"});
}

TEST(UnawaitedWorkTest, CountsACopyThatNeverGetsItsTurn) {
  ExpectFindings({"unawaited-work"}, [] {
    Word* const data = Device(8);
    Gate(nullptr, Registered(1));
    Copy(nullptr, Registered(8), data, 8);
  });
}

}  // namespace
}  // namespace mgpu::sim::test

// How a process ends: its exit code, a kernel that never does, and a fork.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>

#include "mgpu/cpp_kernel.h"
#include "runtime/kind.h"
#include "tests/support/gpu.h"
#include "tests/support/process.h"

namespace mgpu::sim::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::EndsWith;
using ::testing::HasSubstr;

const Settings kDefaultCheck = {.check = ""};

void Race() {
  Word* const data = Device(8);
  Fill(mgpuStreamCreate(), data, 8);
  Fill(mgpuStreamCreate(), data, 8);
}

TEST(ExitCodeTest, AnErrorFailsTheProcessOnceItHasRunToItsEnd) {
  const Outcome outcome = RunProgram(kDefaultCheck, [] {
    std::atexit([] { std::fputs("last words", stderr); });
    Race();
    mgpuStreamDestroy(nullptr);
  });
  EXPECT_EQ(outcome.findings, (Findings{"race", "invalid-handle"})) << outcome;
  EXPECT_THAT(outcome.output, EndsWith("last words"));
  EXPECT_EQ(outcome.exit_code, kExitFinding);
}

TEST(ExitCodeTest, SoDoesOneThatIsFoundAtExitOrBeforeAQuickExit) {
  EXPECT_EQ(RunProgram({.schedule = "lazy", .check = ""}, Race).exit_code,
            kExitFinding);
  const auto quick = [] {
    Race();
    std::quick_exit(0);
  };
  EXPECT_EQ(RunProgram(kDefaultCheck, quick).exit_code, kExitFinding);
}

TEST(ExitCodeTest, WarnAWarningOrASuppressionLeavesItAlone) {
  EXPECT_EQ(RunProgram({.check = "warn"}, Race).exit_code, 0);
  EXPECT_EQ(RunProgram({.check = "", .suppressions = "race:*"}, Race).exit_code,
            0);
  const Outcome outcome = RunProgram(kDefaultCheck, [] {
    mgpuEventSynchronize(mgpuEventCreate());
    std::exit(3);
  });
  EXPECT_EQ(outcome.findings, Findings{"warning: unrecorded-event"});
  EXPECT_EQ(outcome.exit_code, 3);
}

const auto kNamesTheLoop = AllOf(
    HasSubstr("kernel \"count_for_ever\" on the null stream"),
    ContainsRegex("thread \\(0, 0, 0\\) of block \\(0, 0, 0\\) and 31 more "
                  "are (running|in a loop), PTX line [1-9]"),
    ContainsRegex("thread \\(32, 0, 0\\) of block \\(0, 0, 0\\) and 31 more "
                  "are waiting at a barrier, PTX line [1-9]"));

void LaunchEndlessKernel() {
  Launch("count_for_ever", nullptr, 64, {Device(64)});
}

TEST(EndlessKernelTest, DoesNotHoldTheProcessAndIsNamedAtExit) {
  const Outcome outcome =
      RunProgram({.schedule = "lazy", .check = ""}, LaunchEndlessKernel);
  EXPECT_EQ(outcome.findings, Findings{"warning: unfinished-kernel"});
  EXPECT_THAT(outcome.output, kNamesTheLoop);
  EXPECT_EQ(outcome.exit_code, 0);
}

TEST(EndlessKernelTest, IsNamedBeforeASignalEndsTheProcess) {
  for (const int signal : {SIGINT, SIGTERM}) {
    const Outcome outcome = RunProgram({.check = "off"}, [=] {
      std::signal(signal, SIG_DFL);
      LaunchEndlessKernel();
      std::raise(signal);
      Synchronize({nullptr});
    });
    EXPECT_THAT(outcome.output, kNamesTheLoop);
    EXPECT_EQ(outcome.exit_code, 128 + signal);
  }
}

TEST(EndlessKernelTest, IsNamedIfTheSignalComesTwiceWhileAKernelRuns) {
  const Outcome outcome = RunProgram(kDefaultCheck, [] {
    std::signal(SIGINT, SIG_DFL);
    Gate(nullptr, Shared(1));
    CppKernel<>("interrupted", [](Thread&) {
      std::raise(SIGINT);
      std::raise(SIGINT);
    }).Launch({}, {}, mgpuStreamCreate());
    Synchronize({nullptr});
  });
  EXPECT_THAT(outcome.output, HasSubstr("kernel \"gate\""));
  EXPECT_EQ(outcome.exit_code, 128 + SIGINT);
}

TEST(EndlessKernelTest, TheProgramKeepsItsOwnHandlers) {
  const Outcome outcome = RunProgram(kDefaultCheck, [] {
    static Word* const flag = Shared(1);
    const auto open = [](int) { std::atomic_ref(*flag).store(1); };
    std::signal(SIGINT, open);
    std::signal(SIGTERM, SIG_IGN);
    Gate(nullptr, flag);
    std::raise(SIGTERM);
    std::raise(SIGINT);
    Require(*flag == 1);
    Synchronize({nullptr});
    Require(std::signal(SIGINT, SIG_DFL) == +open);
    Require(std::signal(SIGTERM, SIG_DFL) == SIG_IGN);
  });
  EXPECT_THAT(outcome.output, HasSubstr("the process got SIGINT"));
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
}

TEST(EndlessKernelTest, AHandlerThatIsInstalledMeanwhileMayChainAndStepAside) {
  const Outcome outcome = RunProgram(kDefaultCheck, [] {
    static struct sigaction earlier;
    static std::atomic<int> calls = 0;
    const auto while_parked = [flag = Shared(1)](const auto& step) {
      std::atomic_ref(*flag).store(0);
      Gate(nullptr, flag);
      step();
      std::atomic_ref(*flag).store(1);
      Synchronize({nullptr});
    };
    struct sigaction chains = {};
    chains.sa_flags = SA_SIGINFO;
    chains.sa_sigaction = [](int signal, siginfo_t* info, void* context) {
      ++calls;
      if ((earlier.sa_flags & SA_SIGINFO) != 0) {
        earlier.sa_sigaction(signal, info, context);
      }
    };
    while_parked([&] { sigaction(SIGTERM, &chains, &earlier); });
    while_parked([] { std::raise(SIGTERM); });
    Require(calls == 1);
    while_parked([] { sigaction(SIGTERM, &earlier, nullptr); });
    std::raise(SIGTERM);
  });
  EXPECT_EQ(outcome.exit_code, 128 + SIGTERM) << outcome;
}

// Returns the child's exit code. The child runs after `parent` has.
int Fork(
    const std::function<void()>& child,
    const std::function<void()>& parent = [] {}) {
  std::array<int, 2> gate;
  Require(pipe(gate.data()) == 0);
  int status = 0;
  if (fork() == 0) {
    close(gate[1]);
    Require(read(gate[0], &status, 1) == 0);
    child();
    std::exit(0);
  }
  parent();
  close(gate[1]);
  wait(&status);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

TEST(ForkTest, AChildsCallEndsItAndNamesFork) {
  const Outcome outcome = RunProgram(kDefaultCheck, [] {
    Word* const data = Shared(8);
    Require(Fork([=] { Fill(nullptr, data, 8, 5); }) == kExitUnsupported);
    Require(Fork([] { Shared(8); }) == kExitUnsupported);
    Step(nullptr, data, data, 8);
    Synchronize({nullptr});
    Require(data[0] == 1);
  });
  EXPECT_THAT(outcome.output, HasSubstr("fork()"));
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
}

TEST(ForkTest, HostSharedMemoryIsCopiedLikeAnyOther) {
  ExpectFindings({}, [] {
    Word* const data = Shared(2);
    Fill(nullptr, data, 2, 5);
    Synchronize({nullptr});
    const auto child = [=] {
      Require(data[0] == 5);
      data[1] = 6;
    };
    Require(Fork(child, [=] { data[0] = 7; }) == 0);
    Require(data[0] == 7 && data[1] == 5);
  });
}

TEST(ForkTest, PagesThatNothingTouchedTakeNoMemory) {
  struct sysinfo system = {};
  sysinfo(&system);
  if (system.freeswap != system.totalswap) GTEST_SKIP() << "swap is in use";
  ExpectFindings({}, [] {
    // Too large to be filled as unwritten.
    auto* const data =
        static_cast<Word*>(mgpuMemAlloc(size_t{1} << 29, nullptr, true));
    Require(Fork([=] { Require(data[0] == 0); }) == 0);
    unsigned char resident = 1;
    Require(mincore(data, 1, &resident) == 0 && (resident & 1) == 0);
  });
}

TEST(ForkTest, AChildMayRunItsParentsExitHandlersAndHasNoneOfItsErrors) {
  const Outcome outcome = RunProgram(kDefaultCheck, [] {
    static Word* const data = Shared(1);
    std::atexit([] {
      Synchronize({nullptr});
      mgpuMemFree(data, nullptr);
    });
    Race();
    std::fprintf(stderr, "the child exited with %d", Fork([] {}));
  });
  EXPECT_EQ(outcome.findings, Findings{"race"});
  EXPECT_THAT(outcome.output, HasSubstr("the child exited with 0"));
}

}  // namespace
}  // namespace mgpu::sim::test

// ThreadSanitizer blames a forked child for not joining its parent's threads.
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_options() {
  return "report_thread_leaks=0";
}

// The host's accesses, in programs that the compiler did not instrument.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <functional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "mgpu/cpp_kernel.h"
#include "mgpu/extensions.h"
#include "tests/support/gpu.h"
#include "tests/support/process.h"

namespace mgpu::sim::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

Findings RaceIf(bool races) { return races ? Findings{"race"} : Findings{}; }

Word Load(Word& word) { return std::atomic_ref(word).load(); }
void Store(Word& word, Word value) { std::atomic_ref(word).store(value); }

constexpr int kPageWords = 1024;

// As instrumented code does it.
[[gnu::noinline]] Word CheckedLoad(Word& word) {
  mgpuCheckHostAccess(&word, sizeof(word), /*is_write=*/false,
                      __builtin_return_address(0));
  return Load(word);
}

[[gnu::noinline]] void CheckedStore(Word& word, Word value) {
  mgpuCheckHostAccess(&word, sizeof(word), /*is_write=*/true,
                      __builtin_return_address(0));
  Store(word, value);
}

// Whether the system can read `word`, which it cannot on a protected page.
bool IsOpen(const Word& word) {
  static const int file = memfd_create("sink", 0);
  return write(file, &word, sizeof(word)) == sizeof(word);
}

// Pages are protected only once the work has run.
void ExpectEagerFindings(const Findings& findings,
                         const std::function<void()>& program) {
  const Outcome outcome = RunProgram({}, program);
  EXPECT_EQ(outcome.findings, findings) << outcome;
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
}

void Poll(Word& flag) {
  while (Load(flag) == 0) std::this_thread::yield();
}

TEST(SnapshotTest, AWriteToAnUnawaitedSourceRaces) {
  for (const auto allocate : {Registered, Shared}) {
    for (const int index : {7, 8}) {
      ExpectFindings(RaceIf(index == 7), [=] {
        Word* const source = allocate(16);
        Copy(nullptr, Device(8), source, 8);
        source[index] = 1;
        Synchronize({nullptr});
        source[0] = 1;
      });
    }
  }
}

TEST(PageProtectionLimitTest, IsNotedOnce) {
  for (const size_t ranges : {256, 300}) {
    const Outcome outcome = RunProgram({}, [&] {
      constexpr size_t kPageWords = 1024;
      Word* const data = Shared(2 * ranges * kPageWords);
      for (size_t i = 0; i < ranges; ++i) {
        Fill(nullptr, data + 2 * i * kPageWords, kPageWords);
      }
      Synchronize({nullptr});
    });
    const size_t note = outcome.output.find("not checked");
    EXPECT_EQ(note != std::string::npos, ranges > 256) << outcome;
    EXPECT_EQ(note, outcome.output.rfind("not checked")) << outcome;
  }
}

TEST(PageProtectionLimitTest, IsNotedForAllBuffersTogether) {
  const Outcome outcome = RunProgram({}, [] {
    for (int i = 0; i < 4100; ++i) Fill(nullptr, Shared(1024), 1024);
    Synchronize({nullptr});
  });
  EXPECT_NE(outcome.output.find("more than 4,096 ranges"), std::string::npos)
      << outcome;
}

TEST(PageProtectionLimitTest, IsNotedForFreedBuffers) {
  const Outcome outcome = RunProgram({}, [] {
    for (int i = 0; i < 17'000; ++i) {
      mgpuMemAlloc(4, nullptr, true);  // Keeps the freed ones apart.
      mgpuMemFree(mgpuMemAlloc(4, nullptr, true), nullptr);
    }
    Synchronize({nullptr});
  });
  EXPECT_NE(outcome.output.find("16,384 separate ranges"), std::string::npos)
      << outcome;
}

TEST(SnapshotTest, APageableSourceIsWatchedOnlyUnderStrict) {
  for (const std::string profile : {"cuda", "hip", "strict"}) {
    const auto program = [] {
      Word* const source = Pageable(8);
      Copy(nullptr, Device(8), source, 8);
      source[0] = 1;
      Synchronize({nullptr});
    };
    ExpectFindings(RaceIf(profile == "strict"), program, {.profile = profile});
  }
}

TEST(SnapshotTest, AStagingBufferThatIsRefilledTooSoonRaces) {
  for (const bool waits : {false, true}) {
    ExpectFindings(RaceIf(!waits), [=] {
      Word* const data = Device(16);
      Word* const source = Registered(8);
      Copy(nullptr, data, source, 8);
      if (waits) Synchronize({nullptr});
      source[0] = 1;
      Copy(nullptr, data + 8, source, 8);
      Synchronize({nullptr});
    });
  }
}

TEST(SnapshotTest, TheDevicesOwnWritesAreNotTheHosts) {
  ExpectFindings({}, [] {
    Word* const data = Device(8);
    Word* const staging = Registered(8);
    Fill(nullptr, staging, 8, 5);
    Copy(nullptr, data, staging, 8);
    Step(nullptr, staging, data, 4, 2);
    Synchronize({nullptr});
    Require(staging[0] == 6 && staging[1] == 5);
  });
}

TEST(SnapshotTest, AGateOrdersTheWriteBeforeTheCopy) {
  ExpectFindings({}, [] {
    Word* const data = Device(8);
    Word* const source = Registered(8);
    Word* const flag = Shared(1);
    Gate(nullptr, flag);
    Copy(nullptr, data, source, 8);
    source[0] = 1;
    Store(*flag, 1);
    Synchronize({nullptr});
  });
}

TEST(SnapshotTest, AFlagOrdersTheCopyBeforeTheWrite) {
  ExpectFindings({}, [] {
    Word* const data = Device(8);
    Word* const source = Registered(8);
    Word* const flag = Registered(1);
    Copy(nullptr, data, source, 8);
    Publish(nullptr, data, flag, /*fence=*/true);
    Poll(*flag);
    source[0] = 1;
    Synchronize({nullptr});
  });
}

TEST(SharedMemoryTest, AnEarlyReadNamesBothSides) {
  const Outcome outcome = RunProgram({}, [] {
    Word* const data = Shared(8);
    Step(mgpuStreamCreate(), data, data, 8);
    Load(data[2]);
    mgpuMemFree(data, nullptr);
  });
  EXPECT_THAT(outcome.output,
              AllOf(HasSubstr("race on bytes [8, 9) of host-shared buffer"),
                    HasSubstr("written by kernel \"step\" on stream #1"),
                    HasSubstr("read by the host"),
                    HasSubstr("The host has not waited for the kernel.")));
}

TEST(SharedMemoryTest, OnlyAWriteRacesWithARead) {
  for (const bool writes : {false, true}) {
    ExpectEagerFindings(RaceIf(writes), [=] {
      Word* const data = Shared(8);
      Step(nullptr, Device(8), data, 8);
      Load(data[0]);
      if (writes) Store(data[0], 1);
      Synchronize({nullptr});
    });
  }
}

TEST(SharedMemoryTest, OnlyPagesThatAreWrittenThroughoutAreProtected) {
  ExpectEagerFindings({}, [] {
    Word* const data = Shared(4 * kPageWords + 5);
    const MgpuStream first = mgpuStreamCreate();
    const MgpuStream second = mgpuStreamCreate();
    const auto open_pages = [&] {
      std::string pages;
      for (int page = 0; page < 5; ++page) {
        pages += IsOpen(data[page * kPageWords]) ? 'o' : '-';
      }
      return pages;
    };
    Fill(first, data + 1, 3 * kPageWords - 2);
    Require(open_pages() == "o-ooo");
    Fill(second, data + 3 * kPageWords - 1, kPageWords + 6);
    Require(open_pages() == "o----");
    Synchronize({first});
    Require(open_pages() == "ooo--");
    Synchronize({second});
    Require(open_pages() == "ooooo");
  });
}

TEST(SharedMemoryTest, PagesOpenBeforeAKernelReleasesAFlagToTheHost) {
  ExpectEagerFindings({}, [] {
    Word* const data = Shared(8);
    Word* const flag = Shared(1);
    Fill(nullptr, data, 8);
    Require(!IsOpen(*data));
    CppKernel<Word*>("signal", [=](Thread& thread, Word* to) {
      thread.AtomicStore(to, 1);
      Require(IsOpen(*data));
    }).Launch({}, {}, nullptr, flag);
    Require(Load(*flag) == 1 && IsOpen(*data));
  });
}

TEST(SharedMemoryTest, AnAccessPastTheEndOfAProtectedPageIsOutOfBounds) {
  ExpectEagerFindings({"out-of-bounds"}, [] {
    Word* const data = Shared(8);
    Fill(nullptr, data, 8);
    Load(data[8]);
    Synchronize({nullptr});
  });
}

TEST(SharedMemoryTest, MoreBuffersThanTheSystemHasMappings) {
  ExpectEagerFindings({"race"}, [] {
    std::vector<Word*> buffers(70'000);
    for (Word*& buffer : buffers) {
      buffer = static_cast<Word*>(mgpuMemAlloc(4, nullptr, true));
      Fill(nullptr, buffer, 1, 7);
    }
    Load(*buffers.back());
    Synchronize({nullptr});
    for (size_t i = 0; i < buffers.size(); i += 2) {
      mgpuMemFree(buffers[i], nullptr);
    }
    // It takes a mapping for its stack.
    std::jthread([&] { Require(*buffers[1] == 7); }).join();
  });
}

TEST(SharedMemoryTest, ThreadsThatBlockSignalsWorkOnTheBytesInBetween) {
  ExpectFindings({}, [] {
    constexpr int kRounds = 100;
    Word* const data = Shared(64);
    Step(nullptr, data, data, 32, 2);
    {
      std::array<std::jthread, 4> threads;
      for (std::jthread& thread : threads) {
        thread = std::jthread([=] {
          sigset_t all;
          sigfillset(&all);
          pthread_sigmask(SIG_BLOCK, &all, nullptr);
          for (int i = 0; i < kRounds; ++i) ++std::atomic_ref(data[1]);
        });
      }
    }
    Synchronize({nullptr});
    Require(data[0] == 1 && data[1] == 4 * kRounds);
  });
}

TEST(SharedMemoryTest, InstrumentationSeesPagesThatStayOpen) {
  for (const int index : {3, 4}) {
    ExpectFindings(RaceIf(index == 3), [=] {
      Word* const data = Shared(8);
      Step(nullptr, data, data, 4);
      CheckedLoad(data[index]);
      Synchronize({nullptr});
    });
  }
}

TEST(SharedMemoryTest, APolledFlagOrdersTheDataBesideIt) {
  for (const bool fence : {true, false}) {
    ExpectFindings(RaceIf(!fence),
                   [=] {
                     Word* const page = Shared(2);
                     Publish(nullptr, &page[0], &page[1], fence);
                     while (CheckedLoad(page[1]) == 0)
                       std::this_thread::yield();
                     Require(CheckedLoad(page[0]) == 7);
                     Synchronize({nullptr});
                   },
                   {.instrumented = true});
  }
}

TEST(SharedMemoryTest, AFlagThatIsNotReadOrdersNothing) {
  ExpectFindings({"race"},
                 [] {
                   Word* const page = Shared(2);
                   Publish(nullptr, &page[0], &page[1], /*fence=*/true);
                   CheckedLoad(page[0]);
                   Synchronize({nullptr});
                 },
                 {.instrumented = true});
}

TEST(SharedMemoryTest, APolledFlagIsAsGoodAsAWait) {
  for (const auto allocate : {Shared, Registered}) {
    ExpectFindings({}, [=] {
      Word* const data = Shared(1);
      Word* const flag = allocate(1);
      Word* const out = Device(1);
      Publish(nullptr, data, flag, /*fence=*/true);
      std::jthread([=] { Poll(*flag); }).join();
      Require(Load(*data) == 7);
      Step(mgpuStreamCreate(), out, data, 1);
    });
  }
}

TEST(SharedMemoryTest, TheHostsFlagOrdersOnlyWhatCameBeforeIt) {
  for (const bool is_late : {false, true}) {
    ExpectFindings(RaceIf(is_late),
                   [=] {
                     Word* const out = Device(1);
                     Word* const page = Shared(2);
                     Gate(nullptr, &page[1]);
                     Step(nullptr, out, &page[0], 1);
                     if (!is_late) CheckedStore(page[0], 5);
                     CheckedStore(page[1], 1);
                     if (is_late) CheckedStore(page[0], 5);
                     Synchronize({nullptr});
                   },
                   {.instrumented = true});
  }
}

TEST(SharedMemoryTest, SystemCallsWorkOnEveryByteThatIsInNoRace) {
  ExpectFindings({}, [] {
    constexpr size_t kHalf = 3 * kPageWords / 2;
    constexpr ssize_t kBytes = kHalf * sizeof(Word);
    std::array<int, 2> ends;
    Require(pipe(ends.data()) == 0);
    Word* const input = Shared(kHalf);
    Word* const output = Shared(2 * kHalf);
    Copy(nullptr, output, input, kHalf);
    Require(write(ends[1], input, kBytes) == kBytes);
    Require(read(ends[0], output + kHalf, kBytes) == kBytes);
    Synchronize({nullptr});
  });
}

TEST(SharedMemoryTest, MayHoldTheArgumentsOfACall) {
  ExpectFindings({}, [] {
    Word* const data = Shared(16);
    char* const name = std::strcpy(reinterpret_cast<char*>(data + 8), "empty");
    Step(nullptr, data, data, 8);
    Launch(name, nullptr, 1, {});
    Synchronize({nullptr});
  });
}

TEST(SharedMemoryTest, MayHoldAKernelsArguments) {
  ExpectFindings({}, [] {
    Word* const data = Shared(16);
    data[8] = 5;
    Step(nullptr, data, data, 8);
    Word seen = 0;
    const CppKernel<Word> note("note",
                               [&](Thread&, Word value) { seen = value; });
    void* params[] = {&data[8]};
    mgpuLaunchKernel(note.function(), 1, 1, 1, 1, 1, 1, 0, nullptr, params,
                     nullptr, 1);
    Synchronize({nullptr});
    Require(seen == 5);
  });
}

TEST(SharedMemoryTest, AHotLoopBesideAParkedKernelEnds) {
  const Outcome outcome = RunProgram({}, [] {
    Word* const page = Shared(2);
    Gate(nullptr, &page[0]);
    volatile Word& counter = page[1];
    while (counter < 50'000'000) counter = counter + 1;
    Store(page[0], 1);
    Synchronize({nullptr});
  });
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
  EXPECT_EQ(outcome.output, "");
}

TEST(SharedMemoryTest, AnAccessAfterTheFreeIsReported) {
  const Outcome outcome = RunProgram({.check = "error"}, [] {
    Word* const data = Shared(8);
    mgpuMemFree(data, nullptr);
    Load(*data);
  });
  EXPECT_EQ(outcome.findings, Findings{"use-after-free"}) << outcome;
}

TEST(SharedMemoryTest, AnAccessLongAfterTheFreeIsReported) {
  const Outcome outcome = RunProgram({.check = "error"}, [] {
    Word* const data = Shared(8);
    Shared(8);  // Keeps their reservation.
    mgpuMemFree(data, nullptr);
    for (int i = 0; i < 10'000; ++i) mgpuMemFree(Shared(8), nullptr);
    Load(*data);
  });
  EXPECT_EQ(outcome.exit_code, 66) << outcome;
}

constexpr int kHandled = 42;

void Install(void (*handler)(int, siginfo_t*, void*),
             struct sigaction* earlier = nullptr) {
  static std::array<char, 16 << 10> small_stack;
  const stack_t stack{.ss_sp = small_stack.data(),
                      .ss_size = small_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, earlier);
}

void ExitHandled(int /*signal*/, siginfo_t* /*info*/, void* /*context*/) {
  _exit(kHandled);
}

void FaultElsewhere() {
  Load(*static_cast<Word*>(
      mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)));
}

TEST(FaultTest, DeviceMemoryEndsTheProgramInEveryMode) {
  for (const char* check : {"report", "error", "warn", "off"}) {
    const Outcome outcome = RunProgram({.check = check}, [] {
      Install(ExitHandled);
      Load(Device(8)[1]);
    });
    EXPECT_EQ(outcome.exit_code, 66);
    EXPECT_THAT(outcome.output,
                AllOf(HasSubstr("device-memory-access at byte 4 of"),
                      HasSubstr("read by the host")));
  }
}

TEST(FaultTest, RegisteredMemoryThatIsGoneIsAFinding) {
  const Outcome outcome = RunProgram({.check = "error"}, [] {
    constexpr size_t kBytes = 4096;
    Word* const data =
        static_cast<Word*>(mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mgpuMemHostRegister(data, kBytes);
    Step(nullptr, data, data, 1);
    Synchronize({nullptr});
    munmap(data, kBytes);
    Step(nullptr, data, data, 1);
    Synchronize({nullptr});
  });
  EXPECT_EQ(outcome.findings, Findings{"use-after-free"}) << outcome;
  EXPECT_EQ(outcome.exit_code, 66);
}

TEST(FaultTest, OtherFaultsReachTheProgramsHandler) {
  const Outcome outcome = RunProgram({}, [] {
    Install(ExitHandled);
    Device(8);
    FaultElsewhere();
  });
  EXPECT_EQ(outcome.exit_code, kHandled) << outcome;
}

TEST(FaultTest, WithoutAHandlerOtherFaultsKill) {
  for (const auto fault : {FaultElsewhere, +[] { raise(SIGSEGV); }}) {
    const Outcome outcome = RunProgram({}, [=] {
      signal(SIGSEGV, SIG_DFL);
      Device(8);
      fault();
    });
    EXPECT_EQ(outcome.exit_code, 128 + SIGSEGV) << outcome;
  }
}

TEST(FaultTest, AStackOverflowReachesTheProgramsHandler) {
  const Outcome outcome = RunProgram({}, [] {
    Install(ExitHandled);
    Device(8);
    for (;;) *static_cast<volatile char*>(alloca(1024)) = 0;
  });
  EXPECT_EQ(outcome.exit_code, kHandled) << outcome;
}

// As LLVM's and Python's do, it steps aside for the one that it replaced.
TEST(FaultTest, ALaterHandlerGetsOtherFaultsOnceAndNoneOfOurs) {
  const Outcome outcome = RunProgram({}, [] {
    static struct sigaction earlier;
    static bool expects_fault = false;
    Install(
        [](int, siginfo_t*, void*) { _exit(expects_fault ? 1 : kHandled); });
    Word* const data = Shared(8);
    Install(
        [](int, siginfo_t*, void*) {
          Require(std::exchange(expects_fault, false));
          sigaction(SIGSEGV, &earlier, nullptr);
        },
        &earlier);
    Step(nullptr, data, data, 8);
    Store(data[4], 1);
    expects_fault = true;
    FaultElsewhere();
  });
  EXPECT_EQ(outcome.exit_code, kHandled) << outcome;
}

}  // namespace
}  // namespace mgpu::sim::test

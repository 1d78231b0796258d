// libmgpu.so in whole processes, with every check on. Each test forks before
// the library's first use, and its child ends through `exit`.

#include <gtest/gtest.h>
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <vector>

#include "mgpu/cpp_kernel.h"
#include "mgpu/mgpu.h"

namespace mgpu {
namespace {

using ::testing::ExitedWithCode;

constexpr int kWrongResult = 1;
constexpr char kSilence[] = "^$";

// Set in a child that was forked while the simulator had a thread.
bool lost_threads = false;

template <typename T = int>
T* Allocate(size_t count, bool host_shared = false) {
  T* memory =
      static_cast<T*>(mgpuMemAlloc(count * sizeof(T), nullptr, host_shared));
  mgpuMemset32(memory, 0, count * sizeof(T) / 4, nullptr);
  mgpuStreamSynchronize(nullptr);
  return memory;
}

int Download(int* device) {
  int value = -1;
  mgpuMemcpy(&value, device, sizeof(int), nullptr);
  return value;
}

void Increment(Thread& thread, int* data) {
  int* element = data + thread.GlobalX();
  thread.Store(element, thread.Load(element) + 1);
}

void Gate(Thread& thread, int* flag) {
  if (thread.AtomicLoad(flag) == 0) thread.RunAgain();
}

class ProcessDeathTest : public ::testing::TestWithParam<const char*> {
 protected:
  // `program` returns whether its results are right.
  static void Expect(int exit_code, const char* errors, bool (*program)()) {
    const auto run = [program] {
      setenv("MGPU_BACKEND", "sim", 1);
      setenv("MGPU_CHECK", "error", 1);
      setenv("MGPU_SCHEDULE", GetParam(), 1);
      std::exit(program() ? 0 : kWrongResult);
    };
    EXPECT_EXIT(run(), ExitedWithCode(exit_code), errors);
  }
};

TEST_P(ProcessDeathTest, SixteenThreadsShareStreamsAndEvents) {
  Expect(0, kSilence, [] {
    constexpr int kThreads = 16;
    constexpr int kRounds = 100;
    int* sum = Allocate(1);
    const CppKernel<int*> add(
        "add", [](Thread& thread, int* to) { thread.AtomicAdd(to, 1); });
    const std::array streams = {mgpuStreamCreate(), mgpuStreamCreate(),
                                mgpuStreamCreate()};
    const std::array events = {mgpuEventCreate(), mgpuEventCreate()};
    for (MgpuEvent event : events) mgpuEventRecord(event, nullptr);
    std::vector<std::thread> threads(kThreads);
    for (int first = 0; std::thread& thread : threads) {
      thread = std::thread([&, first = first++] {
        for (int i = first; i < first + kRounds; ++i) {
          MgpuStream own = mgpuStreamCreate();
          add.Launch({}, {}, streams[i % 3], sum);
          mgpuEventRecord(events[i % 2], streams[i % 3]);
          mgpuStreamWaitEvent(own, events[i / 2 % 2]);
          mgpuStreamDestroy(own);
          if (i % 7 == 0) mgpuEventSynchronize(events[i % 2]);
          if (i % 11 == 0) mgpuStreamSynchronize(streams[i / 3 % 3]);
          if (i % 31 == 0)
            mgpuMemFree(mgpuMemAlloc(64, nullptr, false), nullptr);
        }
      });
    }
    for (std::thread& thread : threads) thread.join();
    for (MgpuStream stream : streams) mgpuStreamSynchronize(stream);
    return Download(sum) == kThreads * kRounds;
  });
}

TEST_P(ProcessDeathTest, ExitDoesNotWaitForWorkOrThreadsThatCannotEnd) {
  Expect(0, kSilence, [] {
    int* flag = Allocate(1, /*host_shared=*/true);
    static std::atomic<int> spins = 0;
    const CppKernel<int*> gate("gate", [](Thread& thread, int* closed) {
      ++spins;
      Gate(thread, closed);
    });
    MgpuStream stream = mgpuStreamCreate();
    gate.Launch({}, {}, stream, flag);
    mgpuMemset32(Allocate(1), 1, 1, stream);
    std::thread(mgpuStreamSynchronize, stream).detach();
    while (spins < 20) std::this_thread::yield();
    return true;
  });
}

TEST_P(ProcessDeathTest, AChildThatExitsLeavesItsParentsWorkAlone) {
  Expect(0, kSilence, [] {
    int* count = Allocate(1, /*host_shared=*/true);
    CppKernel<int*>("increment", Increment).Launch({}, {}, nullptr, count);
    if (fork() == 0) {
      lost_threads = true;
      std::exit(0);
    }
    int status = -1;
    wait(&status);
    mgpuStreamSynchronize(nullptr);
    return status == 0 && *count == 1;
  });
}

TEST_P(ProcessDeathTest, AGlobalDestructorMayFinishTheWork) {
  Expect(0, "^7$", [] {
    static struct Finisher {
      ~Finisher() {
        mgpuStreamSynchronize(stream);
        std::fprintf(stderr, "%d", result);
        mgpuMemHostUnregister(&result);
        mgpuStreamDestroy(stream);
      }
      MgpuStream stream = nullptr;
      int result = 0;
    } finisher;
    finisher.stream = mgpuStreamCreate();
    mgpuMemHostRegister(&finisher.result, sizeof(int));
    mgpuMemset32(&finisher.result, 7, 1, finisher.stream);
    return true;
  });
}

TEST_P(ProcessDeathTest, MemoryDoesNotGrowWithTheNumberOfLaunches) {
  Expect(0, kSilence, [] {
    int* data = Allocate(1);
    const CppKernel<int*> increment("increment", Increment);
    const auto heap_after = [&](int launches) {
      for (int i = 0; i < launches; ++i) {
        MgpuStream stream = mgpuStreamCreate();
        increment.Launch({}, {}, stream, data);
        mgpuMemFree(mgpuMemAlloc(64, stream, false), stream);
        mgpuStreamDestroy(stream);
      }
      return mallinfo2().uordblks;
    };
    const size_t settled = heap_after(10'000);
    return heap_after(20'000) < settled + 50'000 && Download(data) == 30'000;
  });
}

TEST_P(ProcessDeathTest, CppKernelsRunEveryThreadOnce) {
  Expect(0, kSilence, [] {
    int* counts = Allocate(2 * 3 * 4000, /*host_shared=*/true);
    CppKernel<char, int*>("count", [](Thread& thread, char step, int* to) {
      const uint64_t row = thread.block_index.y * 2 + thread.thread_index.z;
      thread.AtomicAdd(to + row * 4000 + thread.GlobalX(), step);
    }).Launch({8, 3}, {500, 1, 2}, nullptr, 5, counts);
    mgpuStreamSynchronize(nullptr);
    return std::count(counts, counts + 24'000, 5) == 24'000;
  });
}

TEST_P(ProcessDeathTest, ACppKernelWaitsForAnotherStream) {
  Expect(0, kSilence, [] {
    int* words = Allocate(2);
    MgpuStream waiting = mgpuStreamCreate();
    CppKernel<int*>("gate", Gate).Launch({2}, {3}, waiting, words);
    CppKernel<int*>("increment", Increment).Launch({}, {}, waiting, words + 1);
    CppKernel<int*>("open", [](Thread& thread, int* flag) {
      thread.AtomicStore(flag, 1);
    }).Launch({}, {}, nullptr, words);
    mgpuStreamSynchronize(waiting);
    return Download(words + 1) == 1;
  });
}

TEST_P(ProcessDeathTest, TheCheckersSeeCppKernels) {
  Expect(66, "error: race on bytes \\[0, 16\\).*process_test.cc:", [] {
    int* data = Allocate(4);
    const CppKernel<int*> increment("increment", Increment);
    increment.Launch({}, {4}, mgpuStreamCreate(), data);
    increment.Launch({}, {4}, mgpuStreamCreate(), data);
    return true;
  });
  Expect(66, "error: kernel-race", [] {
    CppKernel<int*>("increment", Increment)
        .Launch({}, {1, 2}, nullptr, Allocate(1));
    return true;
  });
  Expect(66, "error: uninitialized-read", [] {
    CppKernel<int*>("increment", Increment)
        .Launch({}, {}, nullptr,
                static_cast<int*>(mgpuMemAlloc(4, nullptr, false)));
    return true;
  });
  Expect(66, "error: out-of-bounds on bytes \\[16, 20\\)", [] {
    CppKernel<int*>("increment", Increment)
        .Launch({}, {5}, nullptr, Allocate(4));
    return true;
  });
  Expect(66, "error: deadlock", [] {
    int* flag = Allocate(1);
    CppKernel<int*>("gate", Gate).Launch({}, {}, nullptr, flag);
    return Download(flag) == 0;
  });
}

TEST_P(ProcessDeathTest, ACppKernelMayNotThrowOrCall) {
  Expect(66, "device-assert.*no luck", [] {
    CppKernel<>("throw", [](Thread&) {
      throw std::runtime_error("no luck");
    }).Launch({}, {}, nullptr);
    return true;
  });
  Expect(69, "inside a kernel", [] {
    CppKernel<>("call", [](Thread&) {
      mgpuStreamCreate();
    }).Launch({}, {}, nullptr);
    return true;
  });
}

TEST_P(ProcessDeathTest, ACppKernelsArgumentsAreProbed) {
  Expect(66, "argument 0 is at 0x10, which cannot be read", [] {
    const CppKernel<int*> increment("increment", Increment);
    void* params[] = {reinterpret_cast<void*>(0x10)};
    mgpuLaunchKernel(increment.function(), 1, 1, 1, 1, 1, 1, 0, nullptr, params,
                     nullptr, 1);
    return true;
  });
}

INSTANTIATE_TEST_SUITE_P(Schedules, ProcessDeathTest,
                         ::testing::Values("eager", "lazy", "random"));

}  // namespace
}  // namespace mgpu

// ThreadSanitizer blames a forked child for not joining its parent's threads.
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_options() {
  return "report_thread_leaks=0";
}

// LeakSanitizer cannot search the stacks of those threads, and warns of that.
extern "C" [[gnu::visibility("default")]] int __lsan_is_turned_off() {
  return mgpu::lost_threads ? 1 : 0;
}

// No exception leaves the library, whichever allocation fails.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <string>

#include "conformance/kernels/images.h"
#include "mgpu/extensions.h"
#include "mgpu/mgpu.h"

extern "C" void** __cudaRegisterFatBinary(void* wrapper);
extern "C" void __cudaUnregisterFatBinary(void** handle);

namespace {

std::atomic<int64_t> allocations_left = INT64_MAX;
bool fails_once = false;
bool throws_a_number = false;

constexpr int kNothingFailed = 3;
constexpr int kEscaped = 4;

void MakeCalls() {
  static int wrapper = 0;
  void** handle = __cudaRegisterFatBinary(&wrapper);
  mgpuBackendName();
  MgpuStream stream = mgpuStreamCreate();
  MgpuEvent event = mgpuEventCreate();
  void* word = mgpuMemAlloc(4, stream, /*host_shared=*/0);
  MgpuModule module = mgpuModuleLoadJIT(mgpu::conformance::PtxImage(), 2);
  uint32_t one = 1;
  std::array<void*, 3> params = {&word, &one, &one};
  mgpuLaunchKernel(mgpuModuleGetFunction(module, "store"), 1, 1, 1, 1, 1, 1, 0,
                   stream, params.data(), nullptr, params.size());
  mgpuEventRecord(event, stream);
  mgpuMemcpy(&one, word, 4, stream);
  mgpuCheckHostAccess(&one, 4, /*is_write=*/true, nullptr);
  mgpuStreamDestroy(stream);
  mgpuStreamSynchronize(stream);  // A finding.
  mgpuMemFree(word, nullptr);
  __cudaUnregisterFatBinary(handle);
}

// The wait status of a process that has `allocations` to spare.
int RunWith(int64_t allocations) {
  if (const pid_t child = fork(); child != 0) {
    int status = 0;
    waitpid(child, &status, 0);
    return status;
  }
  alarm(20);
  close(STDERR_FILENO);
  allocations_left = allocations;
  try {
    MakeCalls();
  } catch (...) {
    _exit(kEscaped);
  }
  // With many left, the exit has enough as well.
  std::exit(allocations_left > 500 ? kNothingFailed : 0);
}

void FailEachAllocation() {
  setenv("MGPU_BACKEND", "sim", /*replace=*/1);
  setenv("MGPU_CHECK", "warn", /*replace=*/1);
  setenv("MGPU_LEAKS", "1", /*replace=*/1);
  setenv("MGPU_LOG", "1", /*replace=*/1);
  setenv("MGPU_SYMBOLIZER", "/bin/false", /*replace=*/1);
  for (int64_t allocations = 0;; ++allocations) {
    const int status = RunWith(allocations);
    ASSERT_TRUE(WIFEXITED(status))
        << "signal " << WTERMSIG(status) << " after " << allocations;
    if (WEXITSTATUS(status) == kNothingFailed) break;
    ASSERT_THAT(WEXITSTATUS(status), testing::AnyOf(0, 66))
        << "after " << allocations;
  }
}

TEST(ExceptionsTest, MemoryRunsOutForGood) {
  fails_once = throws_a_number = false;
  FailEachAllocation();
}

TEST(ExceptionsTest, OneAllocationFails) {
  fails_once = true;
  throws_a_number = false;
  FailEachAllocation();
}

TEST(ExceptionsDeathTest, AnyOtherExceptionEndsTheRunAndNamesTheCall) {
  throws_a_number = true;
  EXPECT_EXIT(
      (allocations_left = 0, mgpuDescribeBackends()),
      testing::ExitedWithCode(66),
      "mgpuDescribeBackends cannot go on: an exception of unknown type");
}

}  // namespace

#pragma GCC visibility push(default)
void* operator new(size_t bytes) {
  const int64_t left = allocations_left--;
  if (fails_once ? left == 0 : left <= 0) {
    if (throws_a_number) throw 1;  // NOLINT(bugprone-std-exception-baseclass)
    throw std::bad_alloc();
  }
  return std::malloc(bytes);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
#pragma GCC visibility pop

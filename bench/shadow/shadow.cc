// Runs kernels on one large buffer, checks off and on, and prints how much more
// memory the process took with them.
//
//   bazel run //bench/shadow [-- MIB]

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "mgpu/mgpu.h"

namespace mgpu {
namespace {

constexpr uint64_t kThreads = 256;
constexpr double kMib = 1 << 20;

// Thread i runs the access on element `i * step`, modulo the buffer's size.
constexpr const char* kKernel = R"(
.version 8.0
.target sm_80
.address_size 64
.visible .entry touch(.param .u64 data, .param .u64 step, .param .u64 mask) {
  .reg .b32 %t, %b, %v;
  .reg .b64 %at, %data, %step, %mask;
  ld.param.u64 %data, [data];
  ld.param.u64 %step, [step];
  ld.param.u64 %mask, [mask];
  mov.u32 %t, %tid.x;
  mov.u32 %b, %ctaid.x;
  mad.lo.u32 %t, %b, 256, %t;
  cvt.u64.u32 %at, %t;
  mul.lo.u64 %at, %at, %step;
  and.b64 %at, %at, %mask;
  add.u64 %at, %at, %data;
)";

constexpr const char* kRead = "ld.global.u32 %v, [%at];";
constexpr const char* kWrite = "st.global.u32 [%at], %t;";
constexpr const char* kUpdate =
    "ld.global.u32 %v, [%at]; add.u32 %v, %v, 1; st.global.u32 [%at], %v;";
constexpr uint64_t kScatter = 2654435761;  // Odd, so no element comes twice.

struct Scenario {
  const char* name;
  const char* access;
  bool filled;  // Before the kernel runs.
  uint64_t element_bytes = 4;
  uint64_t step = 1;
  bool one_block = false;
};

constexpr std::array<Scenario, 7> kScenarios = {{
    {.name = "write 1 KiB of it", .access = kWrite, .one_block = true},
    {"read every word", kRead, true},
    {"write every word", kWrite, false},
    {"write every byte", "st.global.u8 [%at], %t;", false, 1},
    {"update every word", kUpdate, true},
    {"write every word, scattered", kWrite, false, 4, kScatter},
    {"update every word, scattered", kUpdate, true, 4, kScatter},
}};

void Run(const Scenario& scenario, uint64_t bytes) {
  std::string ptx = std::string(kKernel) + scenario.access + "}";
  const MgpuFunction touch =
      mgpuModuleGetFunction(mgpuModuleLoadJIT(ptx.data(), 2), "touch");
  const MgpuStream stream = mgpuStreamCreate();
  void* data = mgpuMemAlloc(bytes, stream, false);
  if (scenario.filled) mgpuMemset32(data, 1, bytes / 4, stream);
  uint64_t step = scenario.step * scenario.element_bytes;
  uint64_t mask = bytes - 1;
  std::array<void*, 3> params = {&data, &step, &mask};
  const uint64_t blocks =
      scenario.one_block ? 1 : bytes / scenario.element_bytes / kThreads;
  mgpuLaunchKernel(touch, blocks, 1, 1, kThreads, 1, 1, 0, stream,
                   params.data(), nullptr, params.size());
  mgpuStreamSynchronize(stream);
}

// In a process of its own, since the peak never falls.
double PeakBytes(const Scenario& scenario, uint64_t bytes, const char* check) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    setenv("MGPU_BACKEND", "sim", /*replace=*/1);
    setenv("MGPU_CHECK", check, /*replace=*/1);
    Run(scenario, bytes);
    _exit(EXIT_SUCCESS);
  }
  int status = 0;
  rusage usage = {};
  if (wait4(child, &status, 0, &usage) != child || status != 0) {
    std::fprintf(stderr, "\"%s\" failed\n", scenario.name);
    std::exit(EXIT_FAILURE);
  }
  return 1024.0 * usage.ru_maxrss;
}

}  // namespace
}  // namespace mgpu

int main(int argc, char** argv) {
  const uint64_t mib = argc > 1 ? std::strtoull(argv[1], nullptr, 10) : 1024;
  if (!std::has_single_bit(mib) || mib > 4096) {
    std::fputs("The size must be a power of 2, from 1 to 4096 MiB.\n", stderr);
    return EXIT_FAILURE;
  }
  const uint64_t bytes = mib << 20;
  std::printf("%-30s %9s %9s  %s\n", "peak MiB", "unchecked", "checked",
              "extra, over the buffer's size");
  for (const mgpu::Scenario& scenario : mgpu::kScenarios) {
    const double unchecked = mgpu::PeakBytes(scenario, bytes, "off");
    const double checked = mgpu::PeakBytes(scenario, bytes, "error");
    std::printf("%-30s %9.1f %9.1f  %.3f\n", scenario.name,
                unchecked / mgpu::kMib, checked / mgpu::kMib,
                (checked - unchecked) / bytes);
  }
}

#include "sim/check/kernel/testing/checked_run.h"

#include <memory>
#include <utility>

#include "runtime/testing/collecting_sink.h"
#include "sim/check/kernel/kernel_checker.h"
#include "sim/check/shadow/initialized_bytes.h"
#include "sim/kernel/observer.h"
#include "sim/ptx/testing/harness.h"

namespace mgpu::sim::kernel {
namespace {

constexpr uint64_t kBufferBytes = 64 << 10;

constexpr std::string_view kPrologue = R"(
.file 1 "kernel.cu"
.visible .entry test(.param .u64 data, .param .u64 flags, .param .u64 fresh) {
  .shared .align 128 .b8 tile[4096];
  .shared .align 8 .b8 sync[64];
  .reg .pred %p, %q, %first;
  .reg .b32 %t, %block, %i, %s, %r<8>;
  .reg .b64 %data, %flags, %fresh, %own, %a, %b;
  ld.param.u64 %data, [data];
  ld.param.u64 %flags, [flags];
  ld.param.u64 %fresh, [fresh];
  mov.u32 %t, %tid.x;
  mov.u32 %block, %ctaid.x;
  mov.u32 %i, %ntid.x;
  mad.lo.u32 %i, %i, %block, %t;
  setp.eq.u32 %first, %t, 0;
  mad.wide.u32 %own, %i, 4, %data;
  mov.u32 %s, tile;
  mad.lo.u32 %s, %t, 4, %s;
)";

// Hides from the checker how the kernel uses its loads.
class WithoutUses final : public LaunchObserver {
 public:
  explicit WithoutUses(LaunchObserver& checker) : checker_(checker) {}

  void OnLaunch(const LaunchInfo& launch) override {
    KernelInfo kernel = *launch.kernel;
    kernel.uses = nullptr;
    LaunchInfo changed = launch;
    changed.kernel = std::make_shared<const KernelInfo>(std::move(kernel));
    checker_.OnLaunch(changed);
  }
  BlockObserver* BeginBlock(const BlockInfo& block, uint32_t worker) override {
    return checker_.BeginBlock(block, worker);
  }

 private:
  LaunchObserver& checker_;
};

}  // namespace

CheckedRun RunChecked(std::string_view body, const LaunchConfig& config,
                      const Schedule& schedule, Loads loads) {
  ptx::Harness harness(Simd::kAuto, schedule.workers);
  const auto zeros = [&] {
    const uint64_t address = harness.Allocate(kBufferBytes);
    harness.buffer(address).Attached<InitializedBytes>().Mark(
        {0, kBufferBytes});
    return address;
  };
  CollectingSink sink;
  KernelChecker checker(sink, {});
  WithoutUses without_uses(checker);
  harness.observer = &checker;
  if (loads == Loads::kAllCount) harness.observer = &without_uses;
  harness.sink = &sink;
  harness.seed = schedule.seed;
  CheckedRun run;
  run.fault =
      harness.Run(std::string(kPrologue).append(body).append("\n}\n"), config,
                  {zeros(), zeros(), harness.Allocate(kBufferBytes)});
  run.unwritten = checker.Finish();
  run.findings = sink.findings();
  run.footprint = checker.TakeFootprint();
  return run;
}

}  // namespace mgpu::sim::kernel

// A simulated thread's plain load or store is a plain one of the host, so
// kernels that race on purpose race for ThreadSanitizer too.
extern "C" [[gnu::visibility("default")]] const char*
__tsan_default_suppressions() {
  return "race_top:sim/machine/simd/vector.inc";
}

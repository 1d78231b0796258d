// The calls that MLIR emits, in its order, with gates added.

#include <cstdint>
#include <thread>

#include "conformance/harness/device.h"
#include "conformance/harness/gate.h"
#include "conformance/harness/program.h"
#include "conformance/harness/test.h"
#include "conformance/kernels/kernels.h"
#include "conformance/suite/fixtures.h"
#include "mgpu/mgpu.h"

namespace mgpu::conformance {
namespace {

using kernels::Mixed;

// gpu.launch_func looks its kernel up every time.
void LaunchStore(Program& p, MgpuModule module, uint32_t* to, uint32_t value,
                 MgpuStream stream) {
  const uint32_t* address = p.ForKernel(to);
  const uint32_t count = 1;
  p.Launch(p.abi().ModuleGetFunction(module, "store"), count, stream,
           {&address, &value, &count});
}

// %new = gpu.wait async [%old]
MgpuStream Fork(Program& p, MgpuStream old) {
  MgpuEvent event = p.Record(old);
  MgpuStream fork = p.NewStream();
  p.Wait(fork, event);
  p.Destroy(event);
  return fork;
}

// gpu.wait [%token]
void Join(Program& p, MgpuStream stream) {
  p.Synchronize(stream);
  p.Destroy(stream);
}

// async.yield %token, while `gate` holds its stream.
MgpuEvent Yield(Program& p, MgpuStream stream, const Gate& gate) {
  MgpuEvent event = p.Record(stream);
  p.Destroy(stream, gate);
  return event;
}

CONFORMANCE_TEST(AsyncRegion, AStreamForEachLaunch) {
  uint32_t* result = p.RegisteredWords();
  for (uint32_t launch = 1; launch <= 50; ++launch) {
    MgpuStream stream = p.NewStream();
    LaunchStore(p, p.device().kernels.module, result, launch, stream);
    Join(p, stream);
    ASSERT_EQ(*result, launch);
  }
}

// Up to LLVM 20. The unload comes before the wait.
CONFORMANCE_TEST(AsyncRegion, AModuleForEachLaunch) {
  uint32_t* results = p.RegisteredWords(3);
  MgpuStream stream = p.NewStream();
  for (uint32_t launch = 0; launch < 3; ++launch) {
    MgpuModule module = p.device().LoadKernels().module;
    LaunchStore(p, module, &results[launch], launch + 1, stream);
    p.abi().ModuleUnload(module);
  }
  Join(p, stream);
  for (uint32_t i = 0; i < 3; ++i) EXPECT_EQ(results[i], i + 1);
}

CONFORMANCE_TEST(AsyncRegion, AChainThatFreesBeforeItWaits) {
  uint32_t input = 1;
  uint32_t output = 0;
  MgpuStream stream = p.NewStream();
  p.Close(stream).Blocks([&] {  // The copies and the free may wait.
    auto* word = static_cast<uint32_t*>(
        p.abi().MemAlloc(sizeof input, stream, /*host_shared=*/false));
    p.Copy(word, &input, stream);
    p.Mix(word, word, 2, stream);
    p.Copy(&output, word, stream);
    p.abi().MemFree(word, stream);
    Join(p, stream);
  });
  EXPECT_EQ(output, Mixed(1, 1, 2));
}

CONFORMANCE_TEST(AsyncRegion, AForkFollowsItsParent) {
  uint32_t* word = p.DeviceWords();
  uint32_t* result = p.RegisteredWords();
  const auto [parent, gate] = HeldStore(p, word);
  MgpuStream fork = Fork(p, parent);
  p.Copy(result, word, fork);
  EXPECT_WAITS(gate, Join(p, fork));
  EXPECT_EQ(*result, 1);
}

// %both = gpu.wait async [%left, %right]
CONFORMANCE_TEST(AsyncRegion, AJoinFollowsBothBranches) {
  for (const bool hold_left : {true, false}) {
    uint32_t* words = p.DeviceWords(2);
    uint32_t* result = p.RegisteredWords();
    MgpuStream left = p.NewStream();
    MgpuStream right = p.NewStream();
    const Gate gate = p.Close(hold_left ? left : right);
    p.Store(&words[0], 1, left);
    p.Store(&words[1], 2, right);
    MgpuEvent right_done = p.Record(right);
    MgpuStream both = Fork(p, left);
    p.Wait(both, right_done);
    p.Destroy(right_done);
    p.Mix(&words[0], &words[1], 3, both);
    p.Copy(result, &words[0], both);
    EXPECT_WAITS(gate, Join(p, both));
    EXPECT_EQ(*result, Mixed(1, 2, 3));
    Join(p, left);
    Join(p, right);
  }
}

CONFORMANCE_TEST(AsyncExecute, AnotherThreadAwaitsAYieldedToken) {
  uint32_t* result = p.RegisteredWords();
  MgpuStream stream = p.NewStream();
  const Gate gate = p.Close(stream);
  MgpuEvent token = nullptr;
  std::thread([&] {
    LaunchStore(p, p.device().kernels.module, result, 1, stream);
    token = Yield(p, stream, gate);
  }).join();
  EXPECT_WAITS(gate, p.Synchronize(token));
  p.Destroy(token);
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(AsyncExecute, ARegionDependsOnAYieldedToken) {
  uint32_t* word = p.DeviceWords();
  uint32_t* result = p.RegisteredWords();
  const auto [first, gate] = HeldStore(p, word);
  MgpuEvent token = Yield(p, first, gate);
  std::thread([&] {
    MgpuStream second = p.NewStream();
    p.Wait(second, token);
    p.Destroy(token);
    p.Mix(result, word, 2, second);
    token = Yield(p, second, gate);
  }).join();
  EXPECT_WAITS(gate, p.Synchronize(token));
  p.Destroy(token);
  EXPECT_EQ(*result, Mixed(0, 1, 2));
}

}  // namespace
}  // namespace mgpu::conformance

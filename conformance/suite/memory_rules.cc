// Rules M1 to M3, on memory and modules.

#include <cstdint>

#include "conformance/harness/device.h"
#include "conformance/harness/gate.h"
#include "conformance/harness/program.h"
#include "conformance/harness/test.h"
#include "conformance/kernels/kernels.h"
#include "conformance/suite/fixtures.h"
#include "mgpu/mgpu.h"

namespace mgpu::conformance {
namespace {

CONFORMANCE_TEST(M1, QueuedWorkKeepsItsMemory) {
  constexpr uint32_t kWords = 64;
  uint32_t* words = p.DeviceWords(kWords);
  uint32_t* result = p.RegisteredWords();
  MgpuStream stream = p.NewStream();
  p.Store(words, 1, stream, kWords);
  p.Synchronize(stream);
  const Gate gate = p.Close(stream);
  p.Copy(result, words + kWords - 1, stream);
  // The free may wait. If it does not, its memory must not be zeroed here.
  gate.Blocks([&] {
    p.Free(words, stream);
    p.DeviceWords(kWords);
  });
  p.Synchronize(stream);
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(M1, QueuedWorkDoesNotWriteToTheNextOwner) {
  uint32_t* word = p.DeviceWords();
  uint32_t* next = nullptr;
  uint32_t* result = p.RegisteredWords();
  const auto [stream, gate] = HeldStore(p, word);
  gate.Blocks([&] {
    p.Free(word, stream);
    next = p.DeviceWords();
  });
  p.Copy(result, next, stream);
  p.Synchronize(stream);
  EXPECT_EQ(*result, 0);
}

// A kernel changes the source after the copy's call and before its turn.
void ExpectUploadInItsTurn(Program& p, uint32_t* source) {
  uint32_t* word = p.DeviceWords();
  uint32_t* result = p.RegisteredWords();
  const auto [stream, gate] = HeldStore(p, source);
  p.Copy(word, source, stream);
  p.Copy(result, word, stream);
  EXPECT_WAITS(gate, p.Synchronize(stream));
  EXPECT_EQ(*result, 1);
}

// A kernel reads the target after the copy's call and before its turn.
void ExpectDownloadInItsTurn(Program& p, uint32_t* target) {
  uint32_t* word = p.DeviceWords();
  uint32_t* seen = p.RegisteredWords();
  MgpuStream stream = p.NewStream();
  *target = 1;
  const Gate gate = p.Close(stream);
  p.Mix(seen, target, 0, stream);
  p.Store(word, 2, stream);
  p.Copy(target, word, stream);
  EXPECT_WAITS(gate, p.Synchronize(stream));
  EXPECT_EQ(*seen, kernels::Mixed(0, 1, 0));
  EXPECT_EQ(*target, 2);
}

CONFORMANCE_TEST(M2, FromRegisteredMemory) {
  ExpectUploadInItsTurn(p, p.RegisteredWords());
}

CONFORMANCE_TEST(M2, FromHostSharedMemory) {
  ExpectUploadInItsTurn(p, p.HostSharedWords());
}

CONFORMANCE_TEST(M2, ToRegisteredMemory) {
  ExpectDownloadInItsTurn(p, p.RegisteredWords());
}

CONFORMANCE_TEST(M2, ToHostSharedMemory) {
  ExpectDownloadInItsTurn(p, p.HostSharedWords());
}

CONFORMANCE_TEST(M3, AQueuedKernelStillRuns) {
  const Kernels extra = p.device().LoadKernels();
  p.WarmUp(extra);
  uint32_t* result = p.RegisteredWords();
  const uint32_t* to = p.ForKernel(result);
  const uint32_t one = 1;
  MgpuStream stream = p.NewStream();
  const Gate gate = p.Close(stream);
  p.Launch(extra.store, 1, stream, {&to, &one, &one});
  gate.Blocks([&] { p.abi().ModuleUnload(extra.module); });  // It may wait.
  p.Synchronize(stream);
  EXPECT_EQ(*result, 1);
}

}  // namespace
}  // namespace mgpu::conformance

// What the ABI promises beside the ordering rules.

#include <array>
#include <cstdint>

#include "conformance/harness/device.h"
#include "conformance/harness/gate.h"
#include "conformance/harness/program.h"
#include "conformance/harness/test.h"
#include "conformance/kernels/kernels.h"
#include "mgpu/mgpu.h"

namespace mgpu::conformance {
namespace {

uint32_t Tally(Program& p, const Kernels& kernels) {
  uint32_t* result = p.RegisteredWords();
  const uint32_t* to = p.ForKernel(result);
  MgpuStream stream = p.NewStream();
  p.Launch(kernels.tally, 1, stream, {&to});
  p.Synchronize(stream);
  p.Destroy(stream);
  return *result;
}

CONFORMANCE_TEST(Abi, AReloadedModulesGlobalsStartAfresh) {
  for (int load = 0; load < 4; ++load) {
    const Kernels loaded = p.device().LoadKernels();
    EXPECT_EQ(Tally(p, loaded), kernels::kFirstTally + 1) << "load " << load;
    EXPECT_EQ(Tally(p, loaded), kernels::kFirstTally + 2) << "load " << load;
    p.abi().ModuleUnload(loaded.module);
  }
}

CONFORMANCE_TEST(Abi, TwoLoadsOfOneImageShareNoGlobals) {
  const std::array loads = {p.device().LoadKernels(), p.device().LoadKernels()};
  for (const Kernels& loaded : loads) {
    EXPECT_EQ(Tally(p, loaded), kernels::kFirstTally + 1);
  }
  for (const Kernels& loaded : loads) p.abi().ModuleUnload(loaded.module);
}

CONFORMANCE_TEST(Abi, ANullStreamIsTheDefaultStream) {
  uint32_t* word = p.DeviceWords();
  uint32_t* result = p.RegisteredWords();
  MgpuStream null_stream = nullptr;
  const Gate gate = p.Close(null_stream);
  p.Store(word, 1, null_stream);
  p.Copy(result, word, null_stream);
  EXPECT_WAITS(gate, p.Synchronize(null_stream));
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(Abi, EveryBlockOfAGridRuns) {
  constexpr uint32_t kWords = 5 * kernels::kBlockSize - 1;
  uint32_t* results = p.RegisteredWords(kWords + 1);
  MgpuStream stream = p.NewStream();
  p.Store(results, 1, stream, kWords);
  p.Synchronize(stream);
  for (uint32_t i = 0; i <= kWords; ++i) EXPECT_EQ(results[i], i < kWords) << i;
}

CONFORMANCE_TEST(Abi, ZeroBytesGiveNullAndNullMayBeFreed) {
  MgpuStream stream = p.NewStream();
  void* nothing = p.abi().MemAlloc(0, stream, /*host_shared=*/false);
  EXPECT_EQ(nothing, nullptr);
  p.abi().MemFree(nothing, stream);
}

// Expects the four device `words` to hold `expected` after `stream`'s work.
void ExpectWords(Program& p, const uint32_t* words, MgpuStream stream,
                 const std::array<uint32_t, 4>& expected) {
  std::array<uint32_t, 4> actual = {};
  p.Copy(actual.data(), words, stream, actual.size());
  p.Synchronize(stream);
  EXPECT_EQ(actual, expected);
}

CONFORMANCE_TEST(Abi, Memset32CountsElements) {
  uint32_t* words = p.DeviceWords(4);
  MgpuStream stream = p.NewStream();
  p.abi().Memset32(words + 1, 0x89ABCDEF, 2, stream);
  ExpectWords(p, words, stream, {0, 0x89ABCDEF, 0x89ABCDEF, 0});
}

CONFORMANCE_TEST(Abi, Memset16CountsElements) {
  REQUIRE_FUNCTION(Memset16);
  uint32_t* words = p.DeviceWords(4);
  MgpuStream stream = p.NewStream();
  p.abi().Memset16(words + 1, 0x89AB, 3, stream);
  ExpectWords(p, words, stream, {0, 0x89AB89AB, 0x89AB, 0});
}

CONFORMANCE_TEST(Abi, MemcpyCountsBytes) {
  uint32_t* words = p.DeviceWords(4);
  const std::array<uint8_t, 5> bytes = {1, 2, 3, 4, 5};
  MgpuStream stream = p.NewStream();
  p.abi().Memcpy(reinterpret_cast<uint8_t*>(words) + 3, bytes.data(),
                 bytes.size(), stream);
  ExpectWords(p, words, stream, {0x01000000, 0x05040302, 0, 0});
}

CONFORMANCE_TEST(Abi, AMemRefIsRegisteredFromItsOffset) {
  REQUIRE_FUNCTION(MemHostRegisterMemRef);
  REQUIRE_FUNCTION(MemHostUnregisterMemRef);
  alignas(4096) static std::array<uint32_t, 8> words;
  words = {};
  const struct {
    MgpuMemRef head;
    std::array<int64_t, 2> sizes;
    std::array<int64_t, 2> strides;
  } memref = {{words.data(), words.data(), 1}, {2, 3}, {3, 1}};
  MgpuStream stream = p.NewStream();
  p.abi().MemHostRegisterMemRef(2, &memref.head, sizeof(uint32_t));
  p.Store(p.DeviceAddress(&words[1]), 1, stream, 6);
  p.Synchronize(stream);
  p.abi().MemHostUnregisterMemRef(2, &memref.head, sizeof(uint32_t));
  EXPECT_EQ(words, (std::array<uint32_t, 8>{0, 1, 1, 1, 1, 1, 1, 0}));
}

}  // namespace
}  // namespace mgpu::conformance

// A program's view: it links the two libraries and makes a compiler's calls.

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "conformance/kernels/images.h"
#include "conformance/kernels/kernels.h"
#include "mgpu/mgpu.h"

extern "C" {
using RegisterFunction = void(void**, const char*, char*, const char*, int,
                              void*, void*, void*, void*, int*);
RegisterFunction __cudaRegisterFunction, __hipRegisterFunction;
void** __cudaRegisterFatBinary(void*);
void** __hipRegisterFatBinary(void*);
void __cudaRegisterVar(void**, void*, const char*, const char*, int, size_t,
                       int, int);
void __hipRegisterManagedVar(void**, void**, void*, const char*, size_t,
                             unsigned);
void __cudaRegisterFatBinaryEnd(void**);
void __cudaUnregisterFatBinary(void**);
void __hipUnregisterFatBinary(void**);
}

namespace mgpu {
namespace {

using conformance::kernels::kFirstTally;
using ::testing::ExitedWithCode;

struct Wrapper {
  int32_t magic;
  int32_t version = 1;
  const void* image;
  void* unused = nullptr;
};

constexpr int32_t kCudaMagic = 0x466243B1;
constexpr int32_t kHipMagic = 0x48495046;

Wrapper PtxWrapper(int32_t magic = kCudaMagic) {
  return {.magic = magic, .image = conformance::PtxImage()};
}

void AddTally(RegisterFunction add, void** handle, const char* key) {
  static char symbol[] = "tally";
  add(handle, key, symbol, symbol, -1, nullptr, nullptr, nullptr, nullptr,
      nullptr);
}

uint32_t Tally(const char* key) {
  MgpuStream stream = mgpuStreamCreate();
  auto* word = static_cast<uint32_t*>(mgpuMemAlloc(4, nullptr, 1));
  std::array<void*, 1> params = {&word};
  mgpuLaunchKernelRT(key, 1, 1, 1, 1, 1, 1, 0, stream, params.data(), nullptr,
                     1);
  mgpuStreamSynchronize(stream);
  const uint32_t tally = *word;
  mgpuMemFree(word, stream);
  mgpuStreamDestroy(stream);
  return tally;
}

class RegistrationTest : public testing::Test {
 protected:
  RegistrationTest() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  std::array<char, 2> keys_ = {};
};

TEST_F(RegistrationTest, KernelsOfOneImageShareItsGlobals) {
  Wrapper wrapper = PtxWrapper();
  uint32_t shadow = 0;
  void** handle = __cudaRegisterFatBinary(&wrapper);
  for (const char& key : keys_) AddTally(__cudaRegisterFunction, handle, &key);
  __cudaRegisterVar(handle, &shadow, "tally_count", "tally_count", 0, 4, 0, 0);
  __cudaRegisterFatBinaryEnd(handle);
  EXPECT_EQ(Tally(&keys_[0]), kFirstTally + 1);
  EXPECT_EQ(Tally(&keys_[1]), kFirstTally + 2);
  __cudaUnregisterFatBinary(handle);
  EXPECT_EXIT(Tally(&keys_[0]), ExitedWithCode(66),
              "no kernel is registered.*libmgpu_registration.so");
}

TEST_F(RegistrationTest, HipsSequenceWorksWithPtxAndRefusesAmdCode) {
  Wrapper ptx = PtxWrapper(kHipMagic);
  Wrapper amd = {.magic = kHipMagic, .image = conformance::AmdImage().data()};
  const std::array handles = {__hipRegisterFatBinary(&ptx),
                              __hipRegisterFatBinary(&amd)};
  AddTally(__hipRegisterFunction, handles[0], &keys_[0]);
  AddTally(__hipRegisterFunction, handles[1], &keys_[1]);
  EXPECT_EQ(Tally(&keys_[0]), kFirstTally + 1);
  EXPECT_EXIT(Tally(&keys_[1]), ExitedWithCode(69), "bundle");
  EXPECT_EXIT(
      __hipRegisterManagedVar(handles[0], nullptr, nullptr, "total", 4, 4),
      ExitedWithCode(69), "__managed__ variable \"total\"");
  for (void** handle : handles) __hipUnregisterFatBinary(handle);
}

TEST_F(RegistrationTest, AnUnknownHandleIsReportedAtTheLaunch) {
  AddTally(__cudaRegisterFunction, nullptr, &keys_[0]);
  EXPECT_EXIT(Tally(&keys_[0]), ExitedWithCode(66), "stands for no fatbin");
  __cudaUnregisterFatBinary(nullptr);
}

// The runtime comes later than our library, and is not even global.
TEST_F(RegistrationTest, ARealRuntimeStillGetsEveryCall) {
  void* runtime = dlopen(std::getenv("FAKE_RUNTIME"), RTLD_NOW | RTLD_LOCAL);
  ASSERT_NE(runtime, nullptr) << dlerror();
  Wrapper wrapper = PtxWrapper();
  void** handle = __cudaRegisterFatBinary(&wrapper);
  AddTally(__cudaRegisterFunction, handle, &keys_[0]);
  __cudaRegisterFatBinaryEnd(handle);
  EXPECT_EQ(Tally(&keys_[0]), kFirstTally + 1);
  __cudaUnregisterFatBinary(handle);
  EXPECT_STREQ(
      reinterpret_cast<const char* (*)()>(dlsym(runtime, "FakeRuntimeCalls"))(),
      "fatbin;tally-1;end;unregister;");
}

TEST_F(RegistrationTest, TheMainLibraryDefinesNoVendorSymbol) {
  void* library = dlopen("libmgpu.so", RTLD_NOW | RTLD_NOLOAD);
  ASSERT_NE(library, nullptr);
  EXPECT_EQ(dlsym(library, "__cudaRegisterFatBinary"), nullptr);
}

}  // namespace
}  // namespace mgpu

// What the conformance suite cannot see through the ABI.

#include "runtime/hip/hip_backend.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <memory>
#include <thread>
#include <utility>

#include "conformance/kernels/images.h"
#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/driver/testing/result_matchers.h"
#include "runtime/hip/hip_api.h"
#include "runtime/options.h"
#include "runtime/result.h"
#include "runtime/testing/collecting_sink.h"

namespace mgpu {
namespace {

// On the libamdhip64 that came with the headers.
TEST(RealHipLibraryTest, HasEveryRequiredFunction) {
  const Result<hip::Api> api = hip::Api::Load();
  ASSERT_THAT(api, Succeeds());
  EXPECT_THAT(api->Check(hipErrorOutOfMemory, "hipMalloc"),
              FailsWith(Kind::kOutOfMemory, "with hipErrorOutOfMemory"));
}

TEST(RealHipLibraryTest, SaysThatThereIsNoDevice) {
  if (access("/dev/kfd", F_OK) == 0) GTEST_SKIP() << "there is an AMD GPU";
  CollectingSink findings;
  EXPECT_THAT(CreateHipBackend({Options(), findings}),
              FailsWith(Kind::kUnsupported, "no device: hipGetDeviceCount"));
}

// On the double.
class HipBackendTest : public testing::Test {
 protected:
  Options options_ = {.backend = BackendChoice::kHip};
  CollectingSink findings_;
  std::unique_ptr<Backend> hip_ =
      CreateHipBackend({options_, findings_}).value();
  MgpuModule module_ = hip_->LoadModule({conformance::PtxImage()}).value();
  MgpuFunction store_ = hip_->GetFunction(module_, "store").value();
};

TEST_F(HipBackendTest, LaunchesCooperativelyAndThroughTheRuntime) {
  auto* word = static_cast<uint32_t*>(*hip_->Allocate(4, true, nullptr));
  uint32_t value = 1;
  uint32_t count = 1;
  std::array<void*, 3> params = {&word, &value, &count};
  LaunchConfig config = {.params = params.data()};
  EXPECT_THAT(hip_->LaunchRegistered(store_, config, nullptr), Succeeds());
  EXPECT_THAT(hip_->SynchronizeStream(nullptr), Succeeds());
  EXPECT_EQ(*word, 1U);

  value = 2;
  config.cooperative = true;
  EXPECT_THAT(hip_->Launch(store_, config, nullptr), Succeeds());
  EXPECT_THAT(hip_->SynchronizeStream(nullptr), Succeeds());
  EXPECT_EQ(*word, 2U);
  config.grid.x = 1 << 20;
  EXPECT_THAT(hip_->Launch(store_, config, nullptr),
              FailsWith(Kind::kInvalidArgument, "LaunchCooperativeKernel"));
}

TEST_F(HipBackendTest, RefusesWhatHipLacksByName) {
  EXPECT_THAT(hip_->Launch(store_, {.cluster = Dim3{}}, nullptr),
              FailsWith(Kind::kUnsupported, "no clusters"));
  EXPECT_THAT(hip_->EncodeTensorMap({}, nullptr),
              FailsWith(Kind::kUnsupported, "no tensor maps"));
  EXPECT_THAT(hip_->LoadModule({.data = "refused", .jit_level = 2}),
              FailsWith(Kind::kInvalidArgument, "format=bin"));
}

TEST_F(HipBackendTest, TheThreadsDeviceIsHipsOwnAndIsLeftAsFound) {
  EXPECT_THAT(hip_->DescribeDevices(),
              testing::ElementsAre("Double 0, 1024 MiB", "Double 1, 1024 MiB"));
  EXPECT_THAT(hip_->SetDevice(2),
              FailsWith(Kind::kInvalidArgument, "devices 0 to 1"));
  void* on_first = *hip_->Allocate(64, false, nullptr);
  std::thread([&] {
    EXPECT_THAT(hip_->SetDevice(1), Succeeds());
    EXPECT_THAT(hip_->Free(on_first, nullptr), Succeeds());
    int device = 0;
    EXPECT_EQ(hip::Api::Load()->hipGetDevice(&device), hipSuccess);
    EXPECT_EQ(device, 1);
  }).join();
}

// The double finds a race if the host reads what a queued kernel writes.
TEST_F(HipBackendTest, DestroyingAStreamWaitsForItsWork) {
  auto* word = static_cast<uint32_t*>(*hip_->Allocate(4, true, nullptr));
  for (uint32_t value = 1; value < 5; ++value) {
    uint32_t count = 1;
    std::array<void*, 3> params = {&word, &value, &count};
    MgpuStream stream = *hip_->CreateStream();
    EXPECT_THAT(hip_->Launch(store_, {.params = params.data()}, stream),
                Succeeds());
    EXPECT_THAT(hip_->DestroyStream(stream), Succeeds());
    EXPECT_EQ(*word, value);
  }
}

TEST_F(HipBackendTest, AWorkerInheritsADeviceWithoutAChangeToHipsOwn) {
  ASSERT_THAT(hip_->SetDevice(1), Succeeds());
  constexpr uint64_t kMost = uint64_t{768} << 20;
  void* most = *hip_->Allocate(kMost, false, nullptr);
  std::thread([&] {
    EXPECT_THAT(hip_->Allocate(kMost, false, nullptr),
                FailsWith(Kind::kOutOfMemory, "hipMalloc"));
    int device = -1;
    EXPECT_EQ(hip::Api::Load()->hipGetDevice(&device), hipSuccess);
    EXPECT_EQ(device, 0);
  }).join();
  EXPECT_THAT(hip_->Free(most, nullptr), Succeeds());
  EXPECT_THAT(hip_->SetDevice(0), Succeeds());
}

}  // namespace
}  // namespace mgpu

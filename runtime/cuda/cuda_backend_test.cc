// What the conformance suite cannot see through the ABI. It runs on the double
// of libcuda, and as //runtime/cuda:hardware_test on an sm_90 GPU.

#include "runtime/cuda/cuda_backend.h"

#include <cuda.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <set>
#include <thread>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/cuda/cuda_api.h"
#include "runtime/driver/shared_library.h"
#include "runtime/driver/testing/result_matchers.h"
#include "runtime/options.h"
#include "runtime/result.h"
#include "runtime/testing/collecting_sink.h"

namespace mgpu {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Calls the driver as the program's other code would.
#define MGPU_DRIVER(function, ...) \
  Driver<decltype(function)>(MGPU_SYMBOL_NAME(function))(__VA_ARGS__)

constexpr const char* kPtx = R"(.version 8.0
.target sm_90
.address_size 64
.extern .shared .align 4 .b8 dynamic[];
.visible .entry cluster_rank(.param .u64 out) {
  .reg .u32 %block, %rank; .reg .u64 %out;
  ld.param.u64 %out, [out];
  mov.u32 %block, %ctaid.x;
  mov.u32 %rank, %cluster_ctarank;
  mad.wide.u32 %out, %block, 4, %out;
  st.global.u32 [%out], %rank;
  ret;
}
.visible .entry use_100_kib(.param .u64 out) {
  .reg .u32 %value; .reg .u64 %out;
  ld.param.u64 %out, [out];
  st.volatile.shared.u32 [dynamic+102396], 7;
  ld.volatile.shared.u32 %value, [dynamic+102396];
  st.global.u32 [%out], %value;
  ret;
})";

class CudaBackendTest : public testing::Test {
 protected:
  void SetUp() override {
    auto created = CreateCudaBackend({options_, findings_});
    ASSERT_THAT(created, Succeeds());
    cuda_ = *std::move(created);
    api_ = *cuda::Api::Load();
    module_ = cuda_->LoadModule({.data = kPtx, .jit_level = 2}).value();
    stream_ = cuda_->CreateStream().value();
    words_ = cuda_->Allocate(16, false, nullptr).value();
    ASSERT_THAT(cuda_->Fill(words_, 9, 4, 4, stream_), Succeeds());
    ASSERT_THAT(cuda_->SynchronizeStream(stream_), Succeeds());
  }

  Status Launch(const char* kernel, LaunchConfig config, MgpuStream stream) {
    std::array<void*, 1> params = {&words_};
    config.params = params.data();
    MGPU_ASSIGN_OR_RETURN(MgpuFunction function,
                          cuda_->GetFunction(module_, kernel));
    return cuda_->Launch(function, config, stream);
  }

  std::array<uint32_t, 4> Words(MgpuStream stream) {
    std::array<uint32_t, 4> words = {};
    EXPECT_THAT(cuda_->Copy(words.data(), words_, 16, stream), Succeeds());
    EXPECT_THAT(cuda_->SynchronizeStream(stream), Succeeds());
    return words;
  }

  template <typename Function>
  static Function* Driver(const char* symbol) {
    Function* function = nullptr;
    driver::SharedLibrary::Open({"libcuda.so.1"})->Find(symbol, function);
    return function;
  }

  // Leaves streams, events and a module in the pools.
  void FillPools() {
    MgpuModule module = nullptr;
    for (int i = 0; i < 3; ++i) {
      for (MgpuStream stream :
           {*cuda_->CreateStream(), *cuda_->CreateStream()}) {
        EXPECT_THAT(cuda_->DestroyStream(stream), Succeeds());
      }
      EXPECT_THAT(cuda_->DestroyEvent(*cuda_->CreateEvent()), Succeeds());
      module = *cuda_->LoadModule({kPtx});
      EXPECT_THAT(cuda_->UnloadModule(module), Succeeds());
    }
    EXPECT_THAT(cuda_->UnloadModule(module),
                FailsWith(Kind::kInvalidHandle, "an unloaded module"));
  }

  // Uses each kind of call, failing ones too, on a new and the null stream.
  void ExpectCallsKeepContext(CUcontext expected) {
    const auto expect = [&](bool succeeded, bool should_succeed = true) {
      CUcontext current = nullptr;
      Driver<CUresult(CUcontext*)>("cuCtxGetCurrent")(&current);
      EXPECT_EQ(current, expected);
      EXPECT_EQ(succeeded, should_succeed);
    };
    alignas(4096) static std::array<char, 4096> page;
    for (MgpuStream stream : {*cuda_->CreateStream(), MgpuStream{}}) {
      const MgpuEvent event = *cuda_->CreateEvent();
      expect(Launch("cluster_rank", {}, stream).has_value());
      expect(Launch("cluster_rank", {.block = {2000}}, stream).has_value(),
             false);
      expect(cuda_->RecordEvent(event, stream).has_value());
      expect(cuda_->WaitEvent(stream, event).has_value());
      expect(cuda_->SynchronizeEvent(event).has_value());
      expect(cuda_->Fill(words_, 1, 2, 8, stream).has_value());
      expect(Words(stream)[0] == 0x10001);
      expect(
          cuda_->Free(*cuda_->Allocate(64, false, stream), stream).has_value());
      expect(cuda_->Register(page.data(), page.size()).has_value());
      expect(cuda_->DeviceAddress(page.data()).has_value());
      expect(cuda_->Unregister(page.data()).has_value());
      expect(cuda_->UnloadModule(*cuda_->LoadModule({kPtx})).has_value());
    }
  }

  Options options_;
  CollectingSink findings_;
  std::unique_ptr<Backend> cuda_;
  cuda::Api api_;
  MgpuModule module_ = nullptr;
  MgpuStream stream_ = nullptr;
  void* words_ = nullptr;
};

TEST_F(CudaBackendTest, LeavesNoContextCurrent) {
  ExpectCallsKeepContext(nullptr);
}

TEST_F(CudaBackendTest, LeavesTheCallersOwnContextCurrent) {
  CUcontext own = nullptr;
  ASSERT_EQ(Driver<CUresult(CUcontext*, unsigned, CUdevice)>("cuCtxCreate_v2")(
                &own, 0, 0),
            CUDA_SUCCESS);
  ExpectCallsKeepContext(own);
  api_.cuCtxPopCurrent(nullptr);
}

TEST_F(CudaBackendTest, HandlesPassToAndFromTheDriver) {
  CUcontext context = nullptr;
  CUstream foreign = nullptr;
  ASSERT_EQ(api_.cuStreamGetCtx(reinterpret_cast<CUstream>(stream_), &context),
            CUDA_SUCCESS);
  api_.cuCtxPushCurrent(context);
  ASSERT_EQ(api_.cuStreamCreate(&foreign, CU_STREAM_NON_BLOCKING),
            CUDA_SUCCESS);
  api_.cuCtxPopCurrent(nullptr);
  const auto stream = reinterpret_cast<MgpuStream>(foreign);
  EXPECT_THAT(Launch("cluster_rank", {}, stream), Succeeds());
  EXPECT_THAT(Words(stream), ElementsAre(0, 9, 9, 9));
  EXPECT_THAT(cuda_->DestroyStream(stream), Succeeds());
}

TEST_F(CudaBackendTest, LaunchesClusters) {
  for (const bool cooperative : {false, true}) {
    ASSERT_THAT(
        Launch("cluster_rank",
               {.grid = {4}, .cluster = Dim3{2}, .cooperative = cooperative},
               stream_),
        Succeeds());
    EXPECT_THAT(Words(stream_), ElementsAre(0, 1, 0, 1));
  }
}

TEST_F(CudaBackendTest, ACooperativeGridMustBeResident) {
  EXPECT_THAT(
      Launch("cluster_rank", {.grid = {3}, .cooperative = true}, stream_),
      Succeeds());
  EXPECT_THAT(Words(stream_), ElementsAre(0, 0, 0, 9));
  EXPECT_THAT(
      Launch("cluster_rank", {.grid = {1 << 20}, .cooperative = true}, stream_),
      FailsWith(Kind::kInvalidArgument, "cuLaunchCooperativeKernel"));
}

TEST_F(CudaBackendTest, RaisesTheSharedMemoryLimit) {
  EXPECT_THAT(Launch("use_100_kib", {.shared_bytes = 102400}, stream_),
              Succeeds());
  EXPECT_THAT(Words(stream_), ElementsAre(7, 9, 9, 9));
  EXPECT_THAT(Launch("use_100_kib", {.shared_bytes = 1 << 20}, stream_),
              FailsWith(Kind::kInvalidArgument, "1048576 bytes of dynamic"));
}

TEST_F(CudaBackendTest, EncodesATensorMapAsTheDriverDoes) {
  TensorMapSpec spec = {.data_type = CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
                        .rank = 2,
                        .address = *cuda_->Allocate(64 * 256, false, nullptr),
                        .dims = {64, 64},
                        .byte_strides = {256},
                        .box = {32, 8},
                        .element_strides = {1, 1},
                        .swizzle = CU_TENSOR_MAP_SWIZZLE_128B};
  std::vector<char> unaligned(1 + sizeof(CUtensorMap));
  ASSERT_THAT(cuda_->EncodeTensorMap(spec, &unaligned[1]), Succeeds());

  CUcontext context = nullptr;
  CUtensorMap expected = {};
  api_.cuDevicePrimaryCtxRetain(&context, 0);
  api_.cuCtxPushCurrent(context);
  EXPECT_EQ(api_.cuTensorMapEncodeTiled(
                &expected, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, spec.address,
                spec.dims.data(), spec.byte_strides.data(), spec.box.data(),
                spec.element_strides.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
                CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
            CUDA_SUCCESS);
  api_.cuCtxPopCurrent(nullptr);
  EXPECT_EQ(std::memcmp(&unaligned[1], &expected, sizeof expected), 0);

  spec.box[0] = 1000;
  EXPECT_THAT(cuda_->EncodeTensorMap(spec, &unaligned[1]),
              FailsWith(Kind::kInvalidArgument, "cuTensorMapEncodeTiled"));
}

TEST_F(CudaBackendTest, DriverErrorsNameTheCause) {
  EXPECT_THAT(cuda_->GetFunction(module_, "missing"),
              FailsWith(Kind::kInvalidArgument, "kernel \"missing\""));
  EXPECT_THAT(cuda_->Allocate(uint64_t{1} << 46, false, nullptr),
              FailsWith(Kind::kOutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY"));
  EXPECT_THAT(cuda_->LoadModule({".version 8.0\n.target sm_90\nfrobnicate;\n"}),
              FailsWith(Kind::kInvalidArgument, "line 3"));
  EXPECT_THAT(cuda_->SetDevice(1000),
              FailsWith(Kind::kInvalidArgument, "no device 1000"));
  EXPECT_THAT(cuda_->LaunchRegistered(kPtx, {}, stream_),
              FailsWith(Kind::kInvalidArgument, "no cudaLaunchKernel"));
}

TEST_F(CudaBackendTest, AStreamGivenAsAnEventStandsForItsWork) {
  const MgpuStream waiter = *cuda_->CreateStream();
  ASSERT_THAT(Launch("cluster_rank", {}, stream_), Succeeds());
  EXPECT_THAT(cuda_->WaitEvent(waiter, reinterpret_cast<MgpuEvent>(stream_)),
              Succeeds());
  EXPECT_THAT(Words(waiter), ElementsAre(0, 9, 9, 9));
  EXPECT_THAT(findings_.Kinds(), ElementsAre("invalid-handle"));
}

TEST_F(CudaBackendTest, AProgramGoesOnAfterAReset) {
  for (int round = 0; round < 3; ++round) {
    FillPools();
    ASSERT_EQ(MGPU_DRIVER(cuDevicePrimaryCtxReset, 0), CUDA_SUCCESS);
    EXPECT_THAT(cuda_->UnloadModule(module_), Succeeds());
    EXPECT_THAT(cuda_->DestroyStream(stream_), Succeeds());
    stream_ = cuda_->CreateStream().value();
    module_ = cuda_->LoadModule({kPtx}).value();
    words_ = cuda_->Allocate(16, false, nullptr).value();
    EXPECT_THAT(
        Launch("cluster_rank", {.grid = {4}, .cluster = Dim3{2}}, stream_),
        Succeeds());
    EXPECT_THAT(Words(stream_), ElementsAre(0, 1, 0, 1));
    EXPECT_THAT(cuda_->RecordEvent(*cuda_->CreateEvent(), stream_), Succeeds());
  }
}

TEST_F(CudaBackendTest, ThePoolsInvalidateNoCapture) {
  for (const auto mode :
       {CU_STREAM_CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
        CU_STREAM_CAPTURE_MODE_RELAXED}) {
    FillPools();
    ASSERT_EQ(MGPU_DRIVER(cuStreamBeginCapture, cuda::Native(stream_), mode),
              CUDA_SUCCESS);
    module_ = cuda_->LoadModule({kPtx}).value();
    for (int i = 0; i < 100; ++i) {
      MgpuStream branch = *cuda_->CreateStream();
      MgpuEvent event = *cuda_->CreateEvent();
      ASSERT_THAT(cuda_->RecordEvent(event, stream_), Succeeds());
      ASSERT_THAT(cuda_->WaitEvent(branch, event), Succeeds());
      ASSERT_THAT(Launch("cluster_rank", {}, branch), Succeeds());
      ASSERT_THAT(cuda_->RecordEvent(event, branch), Succeeds());
      ASSERT_THAT(cuda_->WaitEvent(stream_, event), Succeeds());
      ASSERT_THAT(cuda_->DestroyEvent(event), Succeeds());
      ASSERT_THAT(cuda_->DestroyStream(branch), Succeeds());
    }
    // In this mode the driver allows frees and unloads too.
    if (mode == CU_STREAM_CAPTURE_MODE_RELAXED) {
      FillPools();
      EXPECT_THAT(cuda_->Free(*cuda_->Allocate(64, false, nullptr), nullptr),
                  Succeeds());
    }
    CUgraph graph = nullptr;
    EXPECT_EQ(MGPU_DRIVER(cuStreamEndCapture, cuda::Native(stream_), &graph),
              CUDA_SUCCESS);
  }
}

TEST_F(CudaBackendTest, AReusedStreamHasTheAttributesOfANewOne) {
  constexpr auto kPolicy = CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY;
  CUstreamAttrValue fresh = {};
  MGPU_DRIVER(cuStreamGetAttribute, cuda::Native(stream_), kPolicy, &fresh);
  for (int i = 0; i < 6; ++i) {
    MgpuStream stream = *cuda_->CreateStream();
    CUstreamAttrValue value = {};
    MGPU_DRIVER(cuStreamGetAttribute, cuda::Native(stream), kPolicy, &value);
    EXPECT_EQ(value.syncPolicy, fresh.syncPolicy);
    value.syncPolicy = CU_SYNC_POLICY_YIELD;
    EXPECT_EQ(MGPU_DRIVER(cuStreamSetAttribute, cuda::Native(stream), kPolicy,
                          &value),
              CUDA_SUCCESS);
    EXPECT_THAT(cuda_->DestroyStream(stream), Succeeds());
  }
}

TEST_F(CudaBackendTest, AReloadedKernelHasTheAttributesOfANewOne) {
  for (const auto& [attribute, changed] :
       {std::pair{CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100 << 10},
        {CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 50},
        {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 3},
        {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, 3},
        {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, 3},
        {CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1},
        {CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, 1}}) {
    SCOPED_TRACE(attribute);
    std::set<int> first_values;
    for (int load = 0; load < 4; ++load) {
      module_ = *cuda_->LoadModule({kPtx});
      const auto kernel = reinterpret_cast<CUfunction>(
          *cuda_->GetFunction(module_, "cluster_rank"));
      int value = 0;
      EXPECT_EQ(api_.cuFuncGetAttribute(&value, attribute, kernel),
                CUDA_SUCCESS);
      first_values.insert(value);
      EXPECT_THAT(Launch("cluster_rank", {.grid = {4}}, stream_), Succeeds());
      EXPECT_THAT(Words(stream_), ElementsAre(0, 0, 0, 0));
      EXPECT_EQ(api_.cuFuncSetAttribute(kernel, attribute, changed),
                CUDA_SUCCESS);
      EXPECT_THAT(cuda_->UnloadModule(module_), Succeeds());
    }
    EXPECT_THAT(first_values, ElementsAre(testing::Ne(changed)));
  }
}

TEST_F(CudaBackendTest, EachThreadHasItsDevice) {
  const std::vector<std::string> devices = cuda_->DescribeDevices();
  EXPECT_THAT(devices.at(0), HasSubstr("sm_"));
  if (devices.size() < 2) GTEST_SKIP() << "there is only one device";
  const auto context_of_new_stream = [&] {
    CUcontext context = nullptr;
    api_.cuStreamGetCtx(reinterpret_cast<CUstream>(*cuda_->CreateStream()),
                        &context);
    return context;
  };
  const CUcontext first = context_of_new_stream();
  std::thread([&] {
    ASSERT_THAT(cuda_->SetDevice(1), Succeeds());
    EXPECT_NE(context_of_new_stream(), first);
    // The module was loaded on device 0.
    words_ = *cuda_->Allocate(16, false, nullptr);
    EXPECT_THAT(Launch("cluster_rank", {.grid = {4}}, nullptr), Succeeds());
    EXPECT_THAT(Words(nullptr), ElementsAre(0, 0, 0, 0));
  }).join();
  EXPECT_EQ(context_of_new_stream(), first);
}

}  // namespace
}  // namespace mgpu

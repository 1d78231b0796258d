// Asserts the runtime calls that a compiler made of scale.mlir.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>

#include "mgpu/mgpu.h"
#include "runtime/mock/mock_backend.h"

extern "C" void _mlir_ciface_scale(MgpuMemRef1d* host, float factor);

namespace {

using ::testing::_;
using ::testing::Return;

TEST(Scale, IsOneChainOnOneStreamWithOneWait) {
  std::array<float, 256> host = {};
  const auto stream = mgpu::UniqueHandle<MgpuStream>();
  void* const device = mgpu::UniqueHandle();

  testing::StrictMock<mgpu::MockBackend> gpu;
  // Up to LLVM 20 each launch loads its module. Later, a constructor does.
  EXPECT_CALL(gpu, LoadModule).Times(testing::AtMost(1));
  EXPECT_CALL(gpu, UnloadModule).Times(testing::AtMost(1));

  const testing::InSequence in_order;
  EXPECT_CALL(gpu, CreateStream()).WillOnce(Return(stream));
  EXPECT_CALL(gpu, Allocate(sizeof host, false, stream))
      .WillOnce(Return(device));
  EXPECT_CALL(gpu, Copy(device, host.data(), sizeof host, stream));
  EXPECT_CALL(gpu, GetFunction(_, _));
  EXPECT_CALL(gpu, Launch(mgpu::IsKernel("scale_kernel"),
                          mgpu::HasShape({4}, {64}), stream));
  EXPECT_CALL(gpu, Copy(host.data(), device, sizeof host, stream));
  EXPECT_CALL(gpu, Free(device, stream));
  EXPECT_CALL(gpu, SynchronizeStream(stream));
  EXPECT_CALL(gpu, DestroyStream(stream));

  MgpuMemRef1d memref = {host.data(), host.data(), 0, host.size(), 1};
  _mlir_ciface_scale(&memref, 2.0F);
}

}  // namespace

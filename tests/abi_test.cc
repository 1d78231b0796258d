// How the C ABI's arguments reach a backend.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>

#include "mgpu/mgpu.h"
#include "runtime/mock/mock_backend.h"

extern "C" void mgpuSpMV();

namespace mgpu {
namespace {

using ::testing::_;
using ::testing::AllOf;
using ::testing::DoAll;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Optional;
using ::testing::Return;
using ::testing::SaveArg;

struct Matrix {
  MgpuMemRef head;
  int64_t sizes[2];
  int64_t strides[2];
};

template <typename Calls>
std::string FindingsOf(Calls calls) {
  testing::internal::CaptureStderr();
  calls();
  return testing::internal::GetCapturedStderr();
}

class AbiTest : public testing::Test {
 protected:
  testing::StrictMock<MockBackend> backend_;
  float data_[64] = {};
};

TEST_F(AbiTest, OnlyTheLowBitsOfNarrowArgumentsCount) {
  EXPECT_CALL(backend_, Allocate(8, /*host_shared=*/false, _));
  EXPECT_CALL(backend_, Fill(data_, 0x1234, 2, 5, _));
  mgpuMemAlloc(8, nullptr, 0xABCD00);
  mgpuMemset16(data_, 0xABCD1234, 5, nullptr);
}

TEST_F(AbiTest, NothingIsAllocatedOrFreedForNoBytes) {
  EXPECT_EQ(mgpuMemAlloc(0, nullptr, false), nullptr);
  mgpuMemFree(nullptr, nullptr);
}

TEST_F(AbiTest, AFailedCallGivesNullAndNamesItself) {
  EXPECT_CALL(backend_, CreateStream)
      .WillOnce(
          Return(Fail(Kind::kOutOfMemory, "no room").WithAdvice("Free some.")));
  EXPECT_THAT(FindingsOf([] { EXPECT_EQ(mgpuStreamCreate(), nullptr); }),
              AllOf(HasSubstr("out-of-memory: no room\n  in mgpuStreamCreate"),
                    HasSubstr("\n  Free some.\n")));
}

TEST_F(AbiTest, TheHostRunningOutOfMemoryIsAFindingThatEndsTheRun) {
  EXPECT_CALL(backend_, CreateEvent)
      .WillRepeatedly(testing::Throw(std::bad_alloc()));
  EXPECT_EXIT(mgpuEventCreate(), testing::ExitedWithCode(66),
              "out-of-memory: the host has no memory");
}

TEST_F(AbiTest, ClusterAndCooperativeLaunchesOrderTheirSizesDifferently) {
  const auto has_cluster = [](auto matcher) {
    return AllOf(HasShape({4, 5, 6}, {7, 8, 9}),
                 Field(&LaunchConfig::cluster, matcher));
  };
  const auto is_cooperative = Field(&LaunchConfig::cooperative, true);
  EXPECT_CALL(backend_, Launch(_,
                               AllOf(has_cluster(Optional(Dim3{1, 2, 3})),
                                     Not(is_cooperative)),
                               _));
  EXPECT_CALL(
      backend_,
      Launch(_, AllOf(has_cluster(Optional(Dim3{1, 2, 3})), is_cooperative),
             _));
  EXPECT_CALL(backend_,
              Launch(_, AllOf(has_cluster(std::nullopt), is_cooperative), _));
  mgpuLaunchClusterKernel(nullptr, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, nullptr,
                          nullptr, nullptr, 0);
  mgpuLaunchKernelCooperative(nullptr, 4, 5, 6, 1, 2, 3, 7, 8, 9, 0, nullptr,
                              nullptr, nullptr);
  mgpuLaunchKernelCooperative(nullptr, 4, 5, 6, 0, 0, 0, 7, 8, 9, 0, nullptr,
                              nullptr, nullptr);
}

TEST_F(AbiTest, AMemRefRegistersItsElements) {
  const Matrix matrix = {{nullptr, data_, 3}, {2, 5}, {5, 1}};
  const Matrix row = {{nullptr, data_, 20}, {1, 5}, {99, 1}};
  const MgpuMemRef scalar = {nullptr, data_, 40};
  EXPECT_CALL(backend_, Register(data_ + 3, 40));
  EXPECT_CALL(backend_, Register(data_ + 20, 20));
  EXPECT_CALL(backend_, Register(data_ + 40, 4));
  EXPECT_CALL(backend_, Unregister(data_ + 3));
  mgpuMemHostRegisterMemRef(2, &matrix.head, 4);
  mgpuMemHostRegisterMemRef(2, &row.head, 4);
  mgpuMemHostRegisterMemRef(0, &scalar, 4);
  mgpuMemHostUnregisterMemRef(2, &matrix.head, 4);
}

TEST_F(AbiTest, BadMemRefsAreRefused) {
  const auto register_memref = [](int64_t rank, const MgpuMemRef* memref) {
    return FindingsOf([&] { mgpuMemHostRegisterMemRef(rank, memref, 4); });
  };
  const Matrix strided = {{nullptr, data_, 0}, {2, 5}, {8, 1}};
  const Matrix huge = {{nullptr, data_, 0}, {INT64_MAX, 2}, {2, 1}};
  EXPECT_THAT(register_memref(2, &strided.head),
              HasSubstr("dimension 0 has stride 8, not 5"));
  EXPECT_THAT(register_memref(2, &huge.head), HasSubstr("overflows"));
  EXPECT_THAT(register_memref(-1, &huge.head), HasSubstr("rank is -1"));
  EXPECT_THAT(register_memref(1, nullptr), HasSubstr("cannot be read"));
}

TEST_F(AbiTest, NullsAndOverflowsAreRefused) {
  EXPECT_THAT(FindingsOf([] { mgpuModuleLoad(nullptr, 0); }),
              HasSubstr("image is null"));
  EXPECT_THAT(FindingsOf([] { mgpuModuleGetFunction(nullptr, nullptr); }),
              HasSubstr("name is null"));
  const auto* wild = reinterpret_cast<const char*>(16);
  EXPECT_THAT(FindingsOf([&] { mgpuModuleGetFunction(nullptr, wild); }),
              HasSubstr("name at 0x10 cannot be read"));
  EXPECT_THAT(
      FindingsOf([&] { mgpuMemset32(data_, 0, SIZE_MAX / 2, nullptr); }),
      HasSubstr("overflows"));
}

TEST_F(AbiTest, ADeviceMemRefKeepsTheShape) {
  EXPECT_CALL(backend_, DeviceAddress(data_)).WillOnce(Return(data_ + 9));
  EXPECT_THAT(mgpuMemGetDeviceMemRef1dFloat(nullptr, data_, 1, 2, 3),
              testing::FieldsAre(data_ + 9, data_ + 9, 1, 2, 3));
}

TEST_F(AbiTest, AMemRefsTensorMapIsInnermostFirstAndOnTheDevice) {
  constexpr int kFloat16 = 6;
  const Matrix matrix = {{nullptr, data_, 7}, {8, 16}, {32, 1}};
  const int64_t box[] = {2, 8};
  void* on_device = UniqueHandle();
  TensorMapSpec spec;
  const testing::InSequence in_order;
  EXPECT_CALL(backend_, EncodeTensorMap)
      .WillOnce(DoAll(SaveArg<0>(&spec), Return(Status())));
  EXPECT_CALL(backend_, Allocate(128, false, _)).WillOnce(Return(on_device));
  EXPECT_CALL(backend_, Copy(on_device, _, 128, _));
  EXPECT_CALL(backend_, SynchronizeStream);
  EXPECT_EQ(mgpuTensorMapEncodeTiledMemref(2, &matrix.head, kFloat16, 0, 3, 0,
                                           0, box),
            on_device);
  EXPECT_EQ(spec.address, data_);
  EXPECT_EQ(spec.swizzle, 3);
  EXPECT_THAT(spec.dims, ElementsAre(16, 8, 0, 0, 0));
  EXPECT_THAT(spec.byte_strides, ElementsAre(64, 0, 0, 0));
  EXPECT_THAT(spec.box, ElementsAre(8, 2, 0, 0, 0));
  EXPECT_THAT(spec.element_strides, ElementsAre(1, 1, 0, 0, 0));
}

TEST_F(AbiTest, ATensorMapOfRankSixIsNull) {
  EXPECT_THAT(FindingsOf([] {
                EXPECT_EQ(mgpuTensorMapEncodeTiledMemref(6, nullptr, 0, 0, 0, 0,
                                                         0, nullptr),
                          nullptr);
              }),
              HasSubstr("from 1 to 5, not 6"));
}

TEST_F(AbiTest, SparseFunctionsAreRefusedByName) {
  EXPECT_EXIT(mgpuSpMV(), testing::ExitedWithCode(69), "unsupported: mgpuSpMV");
}

}  // namespace
}  // namespace mgpu

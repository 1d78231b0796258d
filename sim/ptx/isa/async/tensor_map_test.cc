// The verdicts are those of driver 580 on an H200.

#include "sim/ptx/isa/async/tensor_map.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "runtime/backend.h"
#include "runtime/result.h"

namespace mgpu::sim::ptx {
namespace {

using ::testing::HasSubstr;

void* At(uintptr_t address) { return reinterpret_cast<void*>(address); }

// Returns the error for a good map of f16 after `change`, or "".
std::string Encode(void (*change)(TensorMapSpec&)) {
  TensorMapSpec spec = {.data_type = 6,
                        .rank = 3,
                        .address = At(4096),
                        .dims = {100, 50, 4},
                        .byte_strides = {256, 16384},
                        .box = {64, 8, 2},
                        .element_strides = {1, 1, 1}};
  change(spec);
  TensorMap map = {.magic = 0};
  const Status status = EncodeTensorMap(spec, &map);
  EXPECT_EQ(TensorMap::Decode(&map).has_value(), status.has_value());
  return status ? "" : status.error().message;
}

#define EXPECT_ACCEPTED(change) \
  EXPECT_EQ(Encode([](TensorMapSpec& s) { change; }), "")
#define EXPECT_REFUSED(change, words) \
  EXPECT_THAT(Encode([](TensorMapSpec& s) { change; }), HasSubstr(words))

TEST(TensorMap, AcceptsWhatTheDriverAccepts) {
  EXPECT_ACCEPTED(s.swizzle = 3);
  EXPECT_ACCEPTED(s.address = nullptr);
  EXPECT_ACCEPTED(s.dims[1] = uint64_t{1} << 32);
  EXPECT_ACCEPTED(s.byte_strides[0] = 0);
  EXPECT_ACCEPTED(s.oob_fill = 1);
  EXPECT_ACCEPTED(s.box[1] = 228; s.box[2] = 8);
  EXPECT_ACCEPTED(s.box[1] = 255; s.box[2] = 15; s.element_strides[2] = 2);
  EXPECT_ACCEPTED(s.interleave = 2);
  EXPECT_ACCEPTED(s.interleave = 1; s.swizzle = 1);
}

TEST(TensorMap, NamesTheBadValue) {
  EXPECT_REFUSED(s.data_type = 13, "data type is 13");
  EXPECT_REFUSED(s.data_type = -1, "data type is -1");
  EXPECT_REFUSED(s.swizzle = 4, "swizzle mode is 4");
  EXPECT_REFUSED(s.l2_promotion = 4, "L2 promotion is 4");
  EXPECT_REFUSED(s.address = At(4104), "address is 0x1008");
  EXPECT_REFUSED(s.address = At(uintptr_t{1} << 57), "address is");
  EXPECT_REFUSED(s.dims[2] = 0, "size is 0");
  EXPECT_REFUSED(s.dims[2] = 0, "dimension 2");
  EXPECT_REFUSED(s.byte_strides[0] = 200, "multiple of 16");
  EXPECT_REFUSED(s.byte_strides[1] = uint64_t{1} << 40, "stride is");
  EXPECT_REFUSED(s.box[1] = 257, "box size is 257");
  EXPECT_REFUSED(s.box[0] = 4, "innermost box size");
  EXPECT_REFUSED(s.box[1] = 229; s.box[2] = 8, "box, in bytes");
  EXPECT_REFUSED(s.element_strides[0] = 257, "element stride is 257");
  EXPECT_REFUSED(s.swizzle = 2, "64-byte swizzle");
  EXPECT_REFUSED(s.data_type = 1; s.oob_fill = 1, "NaN");
  EXPECT_REFUSED(s.interleave = 1; s.rank = 2, "rank with interleaving");
  EXPECT_REFUSED(s.interleave = 2; s.address = At(4112), "multiple of 32");
}

}  // namespace
}  // namespace mgpu::sim::ptx

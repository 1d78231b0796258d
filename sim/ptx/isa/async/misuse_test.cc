// What the asynchronous instructions refuse. Their results are tested in
// conformance/hardware, and their races in sim/check/kernel.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/backend.h"
#include "sim/ptx/isa/async/tensor_map.h"
#include "sim/ptx/testing/harness.h"
#include "sim/ptx/testing/matchers.h"

namespace mgpu::sim::ptx {
namespace {

using ::testing::StartsWith;

// Runs one thread. %buffer and `tile` have 1024 bytes, `bar` expects one
// arrival, and %map has boxes of 4 rows in a tensor of `rows` rows of 64 bytes.
std::string RunBody(std::string_view body, uint64_t rows = 16) {
  Harness harness;
  const uint64_t buffer = harness.Allocate(1024);
  const uint64_t map = harness.Allocate(sizeof(TensorMap));
  EXPECT_TRUE(EncodeTensorMap({.rank = 2,
                               .address = reinterpret_cast<void*>(buffer),
                               .dims = {64, rows},
                               .byte_strides = {64},
                               .box = {64, 4},
                               .element_strides = {1, 1}},
                              harness.buffer(map).bytes()));
  return harness.Run(std::string(R"(
.visible .entry test(.param .u64 buffer, .param .u64 map) {
  .shared .align 1024 .b8 tile[1024];
  .shared .align 8 .b64 bar;
  .reg .b64 %buffer, %map, %x;
  .reg .pred %p;
  ld.param.u64 %buffer, [buffer];
  ld.param.u64 %map, [map];
  mbarrier.init.shared.b64 [bar], 1;
)")
                         .append(body)
                         .append("\n}"),
                     {}, {buffer, map});
}

std::string BulkLoad(std::string_view modifiers, std::string_view operands) {
  return std::string("cp.async.bulk")
      .append(modifiers)
      .append(".shared::cluster.global.mbarrier::complete_tx::bytes ")
      .append(operands);
}

TEST(Mbarrier, MustBeInitialized) {
  EXPECT_THAT(RunBody("mbarrier.arrive.shared.b64 _, [tile];"),
              Is("invalid-argument", "is not initialized"));
  EXPECT_THAT(RunBody("mbarrier.inval.shared.b64 [bar];"
                      "mbarrier.test_wait.parity.shared.b64 %p, [bar], 0;"),
              Is("invalid-argument", "is not initialized"));
  EXPECT_THAT(RunBody("mbarrier.init.shared.b64 [bar], 0;"),
              Is("invalid-argument", "count of 0"));
  EXPECT_NE(RunBody("mbarrier.init.b64 [%buffer], 1;"), "");
}

TEST(Mbarrier, KeepsItsCountsInRange) {
  EXPECT_THAT(RunBody("mbarrier.arrive.shared.b64 _, [bar], 3;"),
              Is("invalid-argument", "2 more arrivals"));
  EXPECT_THAT(RunBody("mbarrier.expect_tx.shared.b64 [bar], 1048576;"),
              Is("invalid-argument", "1048576 bytes outstanding"));
  EXPECT_THAT(RunBody("mbarrier.arrive.noComplete.shared.b64 %x, [bar], 1;"),
              Is("invalid-argument", "noComplete"));
}

TEST(Mbarrier, WaitsForeverForBytesThatNeverCome) {
  const auto expecting = [](std::string_view bytes) {
    return RunBody(
        std::string("mbarrier.arrive.expect_tx.shared.b64 _, [bar], ")
            .append(bytes)
            .append(BulkLoad("", "[tile], [%buffer], 256, [bar];"))
            .append("wait: mbarrier.try_wait.parity.shared.b64 %p, [bar], 0;"
                    "@!%p bra wait;"));
  };
  EXPECT_EQ(expecting("256;"), "");
  EXPECT_EQ(expecting("128;"), "");
  EXPECT_THAT(expecting("512;"), StartsWith("deadlock"));
}

TEST(Mbarrier, ADeadlockNamesTheAwaitedPhase) {
  Harness harness;
  EXPECT_THAT(harness.Run(R"(
.visible .entry test() {
  .shared .align 8 .b64 bar;
  .reg .pred %p;
  mbarrier.init.shared.b64 [bar], 1;
  mbarrier.arrive.shared.b64 _, [bar];
wait:
  mbarrier.try_wait.parity.shared.b64 %p, [bar], 1;
  @!%p bra wait;
})",
                          {}, {}),
              StartsWith("deadlock"));
  EXPECT_THAT(harness.finding().advice,
              testing::HasSubstr("phase of parity 1"));
}

TEST(CpAsync, ChecksOnlyTheBytesThatItReads) {
  const std::string copy = "cp.async.cg.shared.global [tile], ";
  EXPECT_EQ(RunBody(copy + "[%buffer+1024], 16, 0;"), "");
  EXPECT_THAT(RunBody(copy + "[%buffer+1024], 16, 1;"),
              StartsWith("out-of-bounds"));
  EXPECT_THAT(RunBody(copy + "[%buffer+8], 16;"), StartsWith("misaligned"));
  EXPECT_THAT(RunBody(copy + "[%buffer], 16, 17;"),
              Is("invalid-argument", "17 bytes"));
}

TEST(BulkCopy, ChecksBothEnds) {
  EXPECT_THAT(RunBody(BulkLoad("", "[tile+16], [%buffer], 1024, [bar];")),
              StartsWith("out-of-bounds"));
  EXPECT_THAT(RunBody(BulkLoad("", "[tile], [%buffer], 0xfffffff0, [bar];")),
              StartsWith("out-of-bounds"));
  EXPECT_THAT(RunBody(BulkLoad("", "[tile], [%buffer], 24, [bar];")),
              Is("misaligned", "24 bytes"));
  EXPECT_THAT(RunBody(BulkLoad(".multicast::cluster",
                               "[tile], [%buffer], 16, [bar], 3;")),
              Is("invalid-argument", "mask 0x3"));
}

// An H200 faults on each of these.
TEST(TensorCopy, RefusesWhatTheHardwareRefuses) {
  const std::string store =
      ".async.bulk.tensor.2d.global.shared::cta.bulk_group";
  EXPECT_THAT(RunBody(BulkLoad(".tensor.2d", "[tile], [%map, {8, 0}], [bar];")),
              Is("misaligned", "element 8"));
  EXPECT_THAT(
      RunBody(BulkLoad(".tensor.2d", "[tile+64], [%map, {0, 0}], [bar];")),
      Is("misaligned", "multiple of 128"));
  EXPECT_THAT(RunBody("cp" + store + " [%map, {0, -1}], [tile];"),
              Is("invalid-argument", "negative coordinate -1"));
  EXPECT_THAT(RunBody("cp.reduce" + store + ".add [%map, {0, 0}], [tile];"),
              Is("invalid-argument", "data type lacks"));
}

TEST(TensorCopy, TakesAMapThatTheKernelBuiltFromZeros) {
  std::string zeros;
  for (int at = 0; at < 128; at += 8) {
    zeros += "st.global.b64 [%map+" + std::to_string(at) + "], 0;";
  }
  // The rank and the element stride are left at 1. Bytes 16 to 19 are copied,
  // and the rest of the box is outside.
  const std::string built = zeros + R"(
      tensormap.replace.tile.global_address.global.b1024.b64 [%map], %buffer;
      tensormap.replace.tile.global_dim.global.b1024.b32 [%map], 0, 20;
      tensormap.replace.tile.box_dim.global.b1024.b32 [%map], 0, 16;
      st.global.b64 [%buffer+16], 0x1122334455667788;)";
  const std::string load =
      BulkLoad(".tensor.1d", "[tile], [%map, {16}], [bar];");
  EXPECT_EQ(RunBody(built + load +
                    "ld.shared.b64 %x, [tile]; setp.ne.b64 %p, %x, 0x55667788; "
                    "@%p trap;"),
            "");
  EXPECT_THAT(RunBody(zeros + load),
              Is("invalid-argument", "are not one that"));
}

TEST(TensorCopy, ChecksTheMapAndWhatItReaches) {
  const std::string last_rows =
      BulkLoad(".tensor.2d", "[tile], [%map, {0, 14}], [bar];");
  EXPECT_EQ(RunBody(last_rows), "");
  EXPECT_THAT(RunBody(last_rows, 17), StartsWith("out-of-bounds"));
  EXPECT_THAT(
      RunBody(BulkLoad(".tensor.2d", "[tile+896], [%map, {0, 0}], [bar];")),
      StartsWith("out-of-bounds"));
  EXPECT_THAT(RunBody(BulkLoad(".tensor.1d", "[tile], [%map, {0}], [bar];")),
              Is("invalid-argument", "1 dimensions uses a tensor map of 2"));
  EXPECT_THAT(RunBody(BulkLoad(".tensor.1d", "[tile], [%buffer, {0}], [bar];")),
              Is("invalid-argument", "are not one that"));
  EXPECT_THAT(
      RunBody("tensormap.replace.tile.box_dim.global.b1024.b32 [%map], 1, 0;" +
              last_rows),
      Is("invalid-argument", "box size is 0"));
  EXPECT_THAT(RunBody(BulkLoad(".tensor.3d.im2col",
                               "[tile], [%map, {0, 0, 0}], [bar], {0};")),
              Is("unsupported", "im2col"));
}

}  // namespace
}  // namespace mgpu::sim::ptx

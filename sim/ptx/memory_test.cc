#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/ptx/testing/harness.h"
#include "sim/ptx/testing/snippet.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr char kVariables[] = R"(
    .shared .align 8 .b8 first[100], second[64];
    .extern .shared .align 16 .b8 dynamic[];
    .const .u32 primes[3] = {2, 3, 5};
    .global .u32 counts[2] = {7, 11};
    .global .u64 pointers[2] = {generic(primes) + 4, generic(counts)};)";

std::string Fault(const std::string& body) {
  return FaultOf({.body = ".local .align 4 .b8 own[10], other[8];" + body,
                  .declarations = kVariables,
                  .shared_bytes = 48});
}

TEST(Memory, LanesOfOneLoadReachEverySpace) {
  ExpectResults({.body = R"(
      .local .u32 own; st.local.u32 [own], %t; st.shared.u32 [second+8], 13; bar.sync 0;
      and.b32 %a, %t, 3; ld.u64 %x, [pointers];
      setp.eq.u32 %p, %a, 1; @%p ld.u64 %x, [pointers+8];
      setp.eq.u32 %p, %a, 2; @%p cvta.shared.u64 %x, second+8;
      setp.eq.u32 %p, %a, 3; @%p cvta.local.u64 %x, own;
      ld.u32 %r, [%x];
      isspacep.const %p, %x; @%p add.u32 %r, %r, 100;
      isspacep.global %p, %x; @%p add.u32 %r, %r, 200;
      isspacep.shared %p, %x; @%p add.u32 %r, %r, 300;
      isspacep.local %p, %x; @%p add.u32 %r, %r, 400;)",
                 .declarations = kVariables},
                [](uint32_t t) {
                  return std::vector<uint32_t>{103, 207, 313, t + 400}[t % 4];
                });
}

TEST(Memory, ChecksEveryTurnOfALoop) {
  // The block reads 256 of the 4,096 bytes, from %y on. Its last turn is at
  // `last`, and has lanes `step` bytes apart.
  const auto fault = [](int last, int step) {
    return FaultOf({Format(R"(
        again: add.u32 %a, %a, 1; setp.lt.u32 %p, %a, 9;
        selp.s64 %y, 2048, {}, %p; selp.u32 %b, 4, {}, %p;
        add.s64 %y, %y, %memory; mad.wide.u32 %y, %t, %b, %y;
        ld.u32 %r, [%y]; @%p bra again;)",
                           last, step)});
  };
  EXPECT_EQ(fault(0, 4), "");
  EXPECT_EQ(fault(3840, 4), "");
  EXPECT_THAT(fault(-4, 4), StartsWith("out-of-bounds"));
  EXPECT_THAT(fault(3844, 4), StartsWith("out-of-bounds"));
  EXPECT_THAT(fault(2048, 64), StartsWith("out-of-bounds"));
  EXPECT_THAT(fault(2050, 4), StartsWith("misaligned"));
}

TEST(Memory, NarrowLoadsExtend) {
  ExpectResults({R"(
      cvt.u64.u32 %x, %t; add.u64 %x, %x, %memory; sub.u32 %a, 9, %t; st.u8 [%x], %a;
      ld.s8 %y, [%x]; shr.u64 %y, %y, 32; cvt.u32.u64 %b, %y; ld.u8 %c, [%x];
      add.u32 %r, %b, %c;)"},
                [](uint32_t t) { return ((9 - t) & 0xFF) - (t > 9); });
}

TEST(Memory, EachLaneIndexesItsOwnLocalArray) {
  ExpectResults({R"(.local .align 16 .b8 array[64];
      mov.u64 %x, array; and.b32 %a, %t, 3; mad.wide.u32 %x, %a, 16, %x;
      mul.wide.u32 %y, %t, 0x80808081; not.b64 %z, %y;
      st.local.v2.u64 [%x], {%y, %z}; st.local.u8 [%x+1], 0xFE;
      ld.local.v2.u32 {%b, %c}, [%x+8]; ld.local.s8 %d, [%x+1];
      ld.local.u64 %y, [%x]; shr.u64 %y, %y, 8; cvt.u32.u64 %r, %y;
      mad.lo.u32 %r, %b, 3, %r; mad.lo.u32 %r, %c, 5, %r; add.u32 %r, %r, %d;)"},
                [](uint32_t t) -> uint32_t {
                  const uint64_t y = t * uint64_t{0x80808081};
                  return (y >> 16 << 8 | 0xFE) + 3 * ~y + 5 * (~y >> 32) - 2;
                });
}

TEST(Memory, VolatileAccessesMoveEachLanesValue) {
  for (const char* base :
       {"mov.u64 %x, %memory;",
        ".shared .align 16 .b8 s[1024]; cvta.shared.u64 %x, s;"}) {
    ExpectResults({std::string(base) + R"(mad.wide.u32 %x, %t, 16, %x;
        sub.u32 %a, 20, %t; st.volatile.u16 [%x+2], %a; st.volatile.v2.u32 [%x+8], {%t, %a};
        ld.volatile.s16 %r, [%x+2]; ld.volatile.v2.u32 {%b, %c}, [%x+8];
        mad.lo.u32 %r, %b, 3, %r; mad.lo.u32 %r, %c, 7, %r;)"},
                  [](uint32_t t) { return 8 * (20 - t) + 3 * t; });
  }
}

TEST(Memory, BoundsAreExactInEverySpace) {
  EXPECT_EQ(Fault("ld.u8 %r, [%memory+4095]; ld.shared.u8 %r, [first+99];"
                  "ld.shared.u8 %r, [dynamic+47]; ld.local.u8 %r, [own+9];"),
            "");
  EXPECT_EQ(
      Fault("mad.wide.u32 %x, %t, 128, %memory; st.u8 [%x], 0;"),
      "out-of-bounds: on bytes [4096, 4097) of device buffer #2, which has "
      "4096 bytes\n"
      "written by thread (32, 0, 0) of block (0, 0, 0) in kernel \"snippet\"");
  EXPECT_THAT(
      Fault("ld.shared.u64 %x, [first+96]; ld.shared.u8 %r, [second];"),
      HasSubstr("[96, 104) of shared variable \"first\", which has 100 bytes"));
  EXPECT_THAT(Fault("ld.shared.u8 %r, [first]; ld.shared.u8 %r, [second+-1];"),
              HasSubstr("[-1, 0) of shared variable \"second\""));
  EXPECT_THAT(Fault("st.shared.u8 [dynamic+48], 0;"),
              HasSubstr("[48, 49) of dynamic shared"));
  EXPECT_THAT(Fault("st.local.u32 [own+8], 0;"),
              HasSubstr("[8, 12) of local variable \"own\""));
  EXPECT_THAT(Fault("ld.const.u32 %r, [primes+12];"),
              HasSubstr("constant variable \"primes\""));
  EXPECT_THAT(Fault("ld.global.u32 %r, [counts+8];"),
              HasSubstr("[8, 12) of module variable"));
  EXPECT_THAT(Fault("ld.param.u32 %r, [memory+8];"),
              HasSubstr("the kernel's parameter list"));
}

TEST(Memory, IdleLanesMayPointAnywhere) {
  EXPECT_EQ(Fault("mad.wide.u32 %x, %t, 128, %memory; setp.lt.u32 %p, %t, 32; "
                  "@%p st.u8 [%x], 0;"),
            "");
}

TEST(Memory, RefusesWhatAGpuWould) {
  EXPECT_THAT(Fault("ld.v4.u32 {%a, %b, %c, %d}, [%memory+8];"),
              StartsWith("misaligned: on bytes [8, 24) of device buffer #2"));
  EXPECT_THAT(Fault("mul.lo.u32 %a, %t, %t; mad.wide.u32 %x, %a, 1, %memory; "
                    "ld.u16 %r, [%x];"),
              HasSubstr("thread (1, 0, 0)"));
  EXPECT_THAT(
      Fault("cvta.const.u64 %x, primes; ld.u32 %r, [%x]; st.u32 [%x], 0;"),
      HasSubstr("which is read-only"));
  EXPECT_THAT(Fault("cvta.shared.u64 %x, first; ld.u32 %r, [%x]; ld.global.u32 "
                    "%r, [%x];"),
              HasSubstr("not in the instruction's address space"));
  EXPECT_THAT(Fault("ld.u32 %r, [16];"), HasSubstr("null pointer"));
  static const int host_variable = 0;
  EXPECT_THAT(Fault(Format("ld.u32 %r, [{}];",
                           static_cast<const void*>(&host_variable))),
              StartsWith("host-memory-access"));
}

TEST(Memory, AFaultHasItsSourceLine) {
  Harness harness;
  ASSERT_NE(
      harness.Run(
          ".file 1 \"a.mlir\"\n.entry k() {\n.loc 1 12 3\nst.u8 [0], 0; }", {},
          {}),
      "");
  const KernelLocation& place = harness.finding().notes.at(0).in_kernel;
  EXPECT_EQ(Format("{}:{} {}", place.file, place.line, place.site),
            "a.mlir:12 4");
}

// Checks each access against the addresses that the test expects.
class AddressChecker : public LaunchObserver, BlockObserver {
 public:
  std::vector<uint64_t> offsets;  // By lane, of the last access.

 private:
  void OnLaunch(const LaunchInfo& launch) override { block_ = launch.block; }
  BlockObserver* BeginBlock(const BlockInfo& /*block*/,
                            uint32_t /*worker*/) override {
    return this;
  }
  void BeforeAccess(const Access& access) override {
    offsets.assign(block_.Volume(), 0);
    access.lanes->ForEach([&](uint32_t lane) {
      offsets[lane] = access.affine != nullptr
                          ? access.affine->At(block_.Position(lane))
                          : access.offsets[lane];
      EXPECT_LE(access.begin, offsets[lane]);
      EXPECT_GE(access.end, offsets[lane] + access.size);
    });
  }

  Index3 block_;
};

// Copies elements through every kind of address pattern and block shape.
TEST(Memory, EveryPatternMovesTheRightBytesAndNoOthers) {
  constexpr uint64_t kBytes = 1 << 16;
  struct Form {
    const char* type;
    const char* registers;
    uint32_t size;
  };
  std::vector<uint8_t> source(kBytes);
  for (size_t i = 0; i < kBytes; ++i) source[i] = i % 251 + 1;
  for (Simd simd : AvailableSimd()) {
    Harness harness(simd);
    AddressChecker checker;
    const uint64_t from = harness.Upload(source);
    for (const Form& form : {Form{"u8", "%a", 1},
                             {"s16", "%a", 2},
                             {"u32", "%a", 4},
                             {"u64", "%z", 8},
                             {"v2.u32", "{%a, %b}", 8},
                             {"v4.u32", "{%a, %b, %c, %d}", 16}}) {
      for (uint32_t trial = 0; trial < 120; ++trial) {
        const Index3 block = std::vector<Index3>{{64, 1, 1},
                                                 {16, 4, 1},
                                                 {7, 5, 3},
                                                 {1, 40, 1},
                                                 {20, 1, 2}}[trial % 5];
        const int step = std::vector{0, 1, 3, -1}[trial / 5 % 4];
        const int row = std::vector<int>{0, static_cast<int>(block.x) * step,
                                         33}[trial / 20 % 3];
        const bool hidden =
            trial >= 60;  // From the interpreter, that it is affine.
        const uint32_t period = trial % 7 < 3 ? 1000 : 5;
        const uint64_t to = harness.Allocate(kBytes);
        harness.observer = trial % 2 == 0 ? &checker : nullptr;
        const std::string ptx = Format(
            R"(.entry k(.param .u64 from, .param .u64 to) {{
            .reg .b32 %i, %a, %b, %c, %d; .reg .b64 %x, %z; .reg .pred %p;
            mad.lo.s32 %i, %tid.x, {0}, 200; mad.lo.s32 %i, %tid.y, {1}, %i;
            mad.lo.s32 %i, %tid.z, 500, %i; {2}
            rem.u32 %a, %laneid, {3}; setp.eq.u32 %p, %a, 4; setp.lt.and.u32 %p, {3}, 9, %p; @%p exit;
            ld.param.u64 %x, [from]; mad.wide.s32 %x, %i, {4}, %x; ld.{5} {6}, [%x];
            ld.param.u64 %x, [to]; mad.wide.s32 %x, %i, {4}, %x; st.{5} [%x], {6}; }})",
            step, row, hidden ? "brev.b32 %i, %i; brev.b32 %i, %i;" : "",
            period, form.size, form.type, form.registers);
        ASSERT_EQ(harness.Run(ptx, {.block = {block.x, block.y, block.z}},
                              {from, to}),
                  "");

        std::vector<uint8_t> expected(kBytes);
        for (uint32_t lane = 0; lane < block.Volume(); ++lane) {
          if (period == 5 && lane % 32 % 5 == 4) continue;
          const Index3 thread = block.Position(lane);
          const uint32_t at =
              (200 + thread.x * step + thread.y * row + thread.z * 500) *
              form.size;
          std::copy_n(&source[at], form.size, &expected[at]);
          if (harness.observer != nullptr) {
            ASSERT_EQ(checker.offsets[lane], at) << ptx;
          }
        }
        ASSERT_TRUE(harness.Download<uint8_t>(to) == expected) << ptx;
      }
    }
  }
}

}  // namespace
}  // namespace mgpu::sim::ptx

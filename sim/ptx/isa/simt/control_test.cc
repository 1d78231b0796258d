#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "sim/ptx/testing/harness.h"
#include "sim/ptx/testing/snippet.h"

namespace mgpu::sim::ptx {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

TEST(Branches, MeetAgainEvenIfTheJoinComesFirstInTheText) {
  ExpectResults({R"(
    bra start;
    join: activemask.b32 %r; bra end;
    start: and.b32 %a, %t, 1; setp.eq.u32 %p, %a, 0; @%p bra even;
    st.u32 [%memory], 1; bra join;
    even: st.u32 [%memory+4], 1; bra join;
    end:)"},
                [](uint32_t) { return ~0U; });
}

TEST(Branches, WaitAtTheEndOfALoopForLanesThatDidNotTurnBackEarly) {
  ExpectResults({R"(
    mov.u32 %r, -1; mov.u32 %a, 0;
    top: activemask.b32 %b; and.b32 %r, %r, %b; add.u32 %a, %a, 1;
    setp.eq.u32 %p, %a, 5; @%p bra end;
    setp.lt.u32 %p, %laneid, 9; @%p bra top;
    st.u32 [%memory], 1; bra top;
    end:)"},
                [](uint32_t) { return ~0U; });
}

constexpr char kSwitch[] = R"(
    list: .branchtargets zero, one, zero;
    rem.u32 %a, %t, %ntid.y; brx.idx %a, list;
    one: mov.u32 %r, 11; bra end;
    zero: mov.u32 %r, 10;
    end:)";

TEST(Branches, FollowAJumpTableAndCheckItsIndex) {
  ExpectResults({kSwitch, {20, 3}},
                [](uint32_t t) { return t % 3 == 1 ? 11 : 10; });
  EXPECT_THAT(FaultOf({kSwitch, {2, 4}}),
              StartsWith("out-of-bounds: on entry 3 of a jump table"));
}

TEST(Calls, PassStructuresByValueAndThroughTheirAddress) {
  ExpectResults({.body = R"({
      .param .align 8 .b8 in[16]; .param .align 4 .b8 out[8];
      st.param.v2.b32 [in], {%t, 7}; st.param.b8 [in+8], 0xFF; st.param.b16 [in+10], 3;
      st.param.b32 [in+12], 100;
      call (out), f, (in);
      ld.param.v2.b32 {%a, %b}, [out]; add.u32 %r, %a, %b; })",
                 .declarations = R"(
      .func (.param .align 4 .b8 out[8]) f(.param .align 8 .b8 in[16]) {
        .reg .b32 %a, %b; .reg .b64 %x;
        ld.param.u32 %a, [in]; and.b32 %a, %a, 1;
        mov.u64 %x, in; mad.wide.u32 %x, %a, 8, %x; ld.local.u32 %a, [%x+4];
        ld.param.s8 %b, [in+8];
        st.param.b32 [out], %a; st.param.b32 [out+4], %b; })"},
                [](uint32_t t) { return t % 2 == 0 ? 6 : 99; });
}

// It keeps its argument in a local variable across both calls.
constexpr char kFibonacci[] = R"(
    .func (.reg .b32 %r) fib(.reg .b32 %n) {
      .local .b32 saved; .reg .b32 %a, %b; .reg .pred %p;
      mov.u32 %r, %n; setp.lt.u32 %p, %n, 2; @%p ret;
      st.local.u32 [saved], %n;
      sub.u32 %a, %n, 1; call (%a), fib, (%a);
      ld.local.u32 %b, [saved]; sub.u32 %b, %b, 2; call (%b), fib, (%b);
      add.u32 %r, %a, %b; })";

TEST(Calls, RecurToADifferentDepthInEachLane) {
  constexpr uint32_t kNumbers[] = {0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55};
  ExpectResults({.body = "rem.u32 %a, %t, 11; call (%r), fib, (%a);",
                 .declarations = kFibonacci},
                [&](uint32_t t) { return kNumbers[t % 11]; });
}

TEST(Calls, StopAtTheDepthLimit) {
  EXPECT_THAT(
      FaultOf(
          {.body = "call (%r), fib, (100000);", .declarations = kFibonacci}),
      StartsWith(
          "out-of-memory: in a thread's stack, 4097 recursive calls deep"));
}

constexpr char kFunctions[] = R"(
    .func (.reg .b32 %r) twice(.reg .b32 %n) { add.u32 %r, %n, %n; }
    .func (.reg .b32 %r) square(.reg .b32 %n) { bar.sync 0; mul.lo.u32 %r, %n, %n; }
    .func other() { ret; }
    .global .u64 table[3] = {twice, square, other};)";

TEST(Calls, GoThroughPointers) {
  ExpectResults({.body = R"(
      and.b32 %a, %t, 1; mov.u64 %x, table; mad.wide.u32 %x, %a, 8, %x; ld.u64 %x, [%x];
      type: .callprototype (.reg .b32 _) _ (.reg .b32 _);
      call (%r), %x, (%t), type;)",
                 .declarations = kFunctions},
                [](uint32_t t) { return t % 2 == 0 ? 2 * t : t * t; });
}

TEST(Calls, CheckThePointer) {
  const auto call = [](const std::string& pointer) {
    return FaultOf(
        {.body = pointer + "type: .callprototype (.reg .b32 _) _ (.reg .b32 _);"
                           "call (%r), %x, (%t), type;",
         .declarations = kFunctions});
  };
  EXPECT_THAT(call("mov.u64 %x, 0;"), HasSubstr("0x0, which is no function"));
  EXPECT_THAT(call("mov.u64 %x, other;"),
              HasSubstr("not a function of the call's prototype"));
}

TEST(Calls, FromTwoPlacesMeetAtABarrierAndReturnToTheirOwn) {
  ExpectResults({.body = R"(
      setp.lt.u32 %p, %t, 21; @%p bra low;
      call (%r), square, (%t); add.u32 %r, %r, %t; bra end;
      low: call (%r), square, (3);
      end:)",
                 .declarations = kFunctions},
                [](uint32_t t) { return t < 21 ? 9 : t * t + t; });
}

TEST(Stack, GivesEachLaneItsOwnSize) {
  ExpectResults({R"(
    stacksave.u64 %z; mad.wide.u32 %y, %t, 4, 4; alloca.u64 %x, %y, 16;
    add.u64 %x, %x, %y; st.local.u32 [%x+-4], %t; ld.local.u32 %r, [%x+-4];
    stackrestore.u64 %z;)"},
                [](uint32_t t) { return t; });
  EXPECT_THAT(FaultOf({"alloca.u64 %x, 8; st.local.u32 [%x+8], 0;"}),
              HasSubstr("[8, 12) of the thread's stack, which has 8 bytes"));
  EXPECT_THAT(FaultOf({"alloca.u64 %x, -1;"}), StartsWith("out-of-memory"));
}

TEST(Moves, PackAndUnpack) {
  ExpectResults({R"({
    .reg .b16 %h, %l; .reg .b128 %w;
    mov.b64 %x, {%t, 0x50006}; mov.b128 %w, {%x, 9}; mov.b128 {%y, %z}, %w;
    mov.b64 {%a, %b}, %y; mov.b32 {%l, %h}, %b; mov.b32 %b, {%h, %l};
    cvt.u32.u64 %c, %z; add.u32 %r, %a, %b; add.u32 %r, %r, %c; })"},
                [](uint32_t t) { return t + 0x60005 + 9; });
}

constexpr char kSystemCalls[] = R"(
    .extern .func (.param .b32 n) vprintf(.param .b64 format, .param .b64 arguments);
    .extern .func (.param .b64 p) malloc(.param .b64 size);
    .extern .func free(.param .b64 p);
    .extern .func __assertfail(.param .b64 text, .param .b64 file, .param .b32 line,
                               .param .b64 function, .param .b64 size);
    .global .b8 word[] = {111, 107, 0};
    // "%3d %.1s %.2f %lx%% %y\n"
    .global .b8 format[] = {37,51,100,32,37,46,49,115,32,37,46,50,102,32,37,108,120,37,37,32,37,121,10,0};)";

TEST(SystemCalls, Print) {
  Harness harness;
  const Snippet snippet{.body = R"(
      .local .align 8 .b8 list[32];
      mov.u64 %x, word; st.local.u32 [list], %t; st.local.u64 [list+8], %x;
      st.local.f64 [list+16], 2.5; st.local.u64 [list+24], 0xabcdef0123;
      cvta.local.u64 %y, list; mov.u64 %x, format; call (%r), vprintf, (%x, %y);)",
                        .block = {2},
                        .declarations = kSystemCalls};
  const uint64_t out = harness.Allocate(8);
  ASSERT_EQ(harness.Run(snippet.Ptx(), snippet.Config(), {out, 0}), "");
  EXPECT_EQ(harness.Output(),
            "  0 o 2.50 abcdef0123% %y\n  1 o 2.50 abcdef0123% %y\n");
  EXPECT_THAT(harness.Download<int>(out), testing::ElementsAre(4, 4));
}

TEST(SystemCalls, AllocateAndFree) {
  const auto fault = [](const std::string& rest) {
    return FaultOf({.body = "call (%x), malloc, (12);" + rest,
                    .declarations = kSystemCalls});
  };
  ExpectResults(
      {.body = "call (%x), malloc, (12); st.u32 [%x+8], %t; bar.sync 0;"
               "ld.u32 %r, [%x+8]; call free, (%x);",
       .declarations = kSystemCalls},
      [](uint32_t t) { return t; });
  EXPECT_THAT(fault("st.u8 [%x+12], 0;"), StartsWith("out-of-bounds"));
  EXPECT_THAT(fault("st.u8 [%x], 0; call free, (%x); st.u8 [%x], 0;"),
              StartsWith("use-after-free"));
  EXPECT_THAT(fault("call free, (%x); call free, (%x);"),
              StartsWith("use-after-free"));
  EXPECT_THAT(fault("call free, (%memory);"), StartsWith("invalid-argument"));
}

TEST(SystemCalls, FailAnAssertion) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(
      FaultOf({.body = "mov.u64 %x, word; setp.eq.u32 %p, %t, 5;"
                       "@%p call __assertfail, (%x, %x, 12, %x, 1);",
               .declarations = kSystemCalls}),
      "device-assert: assertion `ok` failed at ok:12 in ok\n"
      "reached by thread (5, 0, 0) of block (0, 0, 0) in kernel \"snippet\"");
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              StartsWith("ok:12: ok: block: [0,0,0], thread: [5,0,0] Assertion "
                         "`ok` failed.\n"));
  EXPECT_THAT(FaultOf({"trap;"}),
              StartsWith("device-assert: the kernel executed `trap`"));
}

}  // namespace
}  // namespace mgpu::sim::ptx

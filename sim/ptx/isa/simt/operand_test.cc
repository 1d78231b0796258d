// Operands that compilers seldom write. The values follow the machine code that
// ptxas 13.0 makes of them.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>

#include "sim/ptx/testing/snippet.h"

namespace mgpu::sim::ptx {
namespace {

using testing::StartsWith;

TEST(Operands, ARegisterPlusAConstantIsAnySource) {
  ExpectResults({R"(
    mov.u32 %a, 0; mov.u32 %r, 0;
    top: add.u32 %r, %r+1<<1, %a+-1; mov.u32 %a, %a+1;
    setp.lt.u32 %p, %a+2, 5; @%p bra top;
    @%p mov.u32 %r, %r+100;
    bar.sync %a+1;
    mad.lo.u32 %r, %t+1, %laneid+2, %r;)"},
                [](uint32_t t) { return (t + 1) * (t % 32 + 2) + 6; });
}

TEST(Operands, ASumWrapsAndExtendsAsItsRegisterDoes) {
  ExpectResults(
      {"mov.u64 %x, %t+-4; mov.b64 {%a, %b}, %x; add.u32 %r, %a, %b;"},
      [](uint32_t t) { return t - 4; });
  ExpectResults(
      {".reg .s32 s; mov.b32 s, %t; mov.u64 %x, s+-4; mov.b64 {_, %r}, %x;"},
      [](uint32_t t) { return t < 4 ? ~0U : 0; });
  ExpectResults({".reg .b16 h; cvt.u16.u32 h, %t; mov.u32 %r, h+0xFFFE;"},
                [](uint32_t t) { return (t + 0xFFFE) & 0xFFFF; });
}

TEST(Operands, ARegisterIndexesAnArray) {
  ExpectResults({.body = R"(
    .local .u32 own[4];
    and.b32 %a, %t, 1; ld.const.u32 %b, table[%a+1]; st.u32 own[%a+2], %b;
    mov.u64 %x, own[%a]; ld.local.u32 %r, [%x+8];)",
                 .declarations = ".const .u32 table[3] = {5, 6, 7};"},
                [](uint32_t t) { return 6 + t % 2; });
}

TEST(Operands, SpecialRegistersAreVectorsAndGuards) {
  ExpectResults({R"(
    .reg .v4 .b32 v; mov.v4.u32 v, %tid; mov.u32 %a, %ntid .r;
    @!%is_explicit_cluster add.u32 %r, v .x, %a;)"},
                [](uint32_t t) { return t + 64; });
}

TEST(Operands, ANarrowRegisterIsASharedAddress) {
  ExpectResults({.body = R"(
    .shared .u32 word; .reg .b16 h;
    st.shared.u32 [word], 9; mov.u16 h, word; ld.shared.u32 %r, [h];)",
                 .block = {1}},
                [](uint32_t) { return 9; });
}

TEST(Calls, PassVectorRegistersThroughRecursionAndTables) {
  ExpectResults({.body = R"(
    .reg .v2 .b32 v; and.b32 v.x, %t, 3; mov.b32 v.y, %t;
    ld.global.u64 %x, [table]; call (v), %x, (v), table; mov.b32 %r, v.y;)",
                 .declarations = R"(
    .func (.reg .v2 .b32 out) f(.reg .v2 .b32 in) {
      .reg .pred p;
      mov.v2.b32 out, in; setp.eq.u32 p, in.x, 0; @p ret;
      sub.u32 in.x, in.x, 1; call (out), f, (in); add.u32 out.y, out.y, in.x;
    }
    .global .u64 table[1] = {f};)"},
                [](uint32_t t) { return t + t % 4 * (t % 4 - 1) / 2; });
}

TEST(Calls, PassVectorsOfEveryWidth) {
  ExpectResults(
      {.body = R"(
    .reg .v4 .b8 bytes; .reg .v4 .b32 words; .reg .v2 .b16 halves; .reg .b128 wide;
    or.b32 %a, %t, 0x80000000; mov.b32 bytes, %a; mov.v4.b32 words, {%t, %t, %t, %a};
    cvt.u64.u32 %x, %t; mov.b128 wide, {%memory, %x};
    call (halves, words), f, (bytes, words, wide);
    mov.b32 %a, halves; add.u32 %r, words.x, words.z; add.u32 %r, %r, %a;)",
       .declarations = R"(
    .func (.reg .v2 .b16 h, .reg .v4 .b32 w) f(.reg .v4 .b8 b, .reg .v4 .b32 v, .reg .b128 q) {
      cvt.u16.u8 h.x, b.w; cvt.u16.u8 h.y, b.x;
      mov.b128 w, q; mov.b32 w.x, v.w;
    })"},
      [](uint32_t t) { return 0x80000000 + 2 * t + (t << 16) + 0x80; });
}

TEST(Operands, WhatIsValidAndNotBuiltIsUnsupported) {
  for (const char* body :
       {".reg .f32 f; mov.f32 f, f+4;", ".reg .b128 q; ld.b32 q, [%memory];",
        "mov.b64 %x, {%a, 1.0};", "call variadic, (%a);",
        ".extern .func inner();", "any: .callprototype _ (); call %a, any;"}) {
    EXPECT_THAT(
        FaultOf({.body = body,
                 .declarations =
                     ".func variadic(.param .b32 n, .param .b8 rest[]) {}"}),
        StartsWith("unsupported"))
        << body;
  }
}

}  // namespace
}  // namespace mgpu::sim::ptx

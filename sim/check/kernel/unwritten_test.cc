// Unwritten values are judged by their use.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/finding.h"
#include "runtime/testing/collecting_sink.h"
#include "sim/check/kernel/testing/checked_run.h"
#include "sim/ptx/testing/harness.h"
#include "support/format.h"

namespace mgpu::sim::kernel {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::StartsWith;

// What a warp does with unwritten values: the deeds of each finding's notes, or
// "copied" if it leaves them in a buffer as they were.
std::string Verdict(std::string_view body, const Schedule& schedule = {}) {
  const CheckedRun run =
      RunChecked(Format(".local .align 16 .b8 frame[64]; .reg .f32 %f<8>;"
                        "mad.wide.u32 %a, %t, 4, %fresh; {}",
                        body),
                 {.block = {32}}, schedule);
  EXPECT_EQ(run.fault, "") << body;
  std::string verdict;
  const auto add = [&](const std::vector<Note>& notes) {
    for (const Note& note : notes) {
      verdict += note.text.substr(0, note.text.find(" by <thread>")) + "; ";
    }
  };
  for (const Finding& finding : run.findings) add(finding.notes);
  for (const auto& used : run.unwritten.used) add(used.notes);
  return run.unwritten.copied.empty() ? verdict : verdict + "copied";
}

// Each gives %r0 a value that nothing wrote.
struct Source {
  const char* code;
  const char* deed;
};
constexpr Source kSources[] = {
    {"ld.global.u32 %r0, [%a];", "loaded from unwritten global memory; "},
    {"ld.volatile.global.u32 %r0, [%a];",
     "loaded from unwritten global memory; "},
    {"atom.global.exch.b32 %r0, [%a], 1;",
     "loaded from unwritten global memory; "},
    {"ld.shared.u32 %r0, [%s];", "loaded from unwritten shared memory; "},
    {"ld.local.u32 %r0, [frame+4];", "loaded from unwritten local memory; "},
    {"mov.u64 %b, frame; and.b32 %r7, %t, 7; mad.wide.u32 %b, %r7, 4, %b;"
     "st.local.u32 [frame], 1; ld.local.u32 %r0, [%b+4];",
     "loaded from unwritten local memory; "},
    {"@%first ld.global.u32 %r0, [%data];",
     "read from an unwritten register; "},
};

constexpr std::string_view kStore = "st.global.u32 [%own], %r1;";
constexpr std::string_view kResult = "stored as part of a result; ";

TEST(Unwritten, IsReportedWhereItIsUsed) {
  const struct {
    const char* code;
    std::string_view deed;
  } uses[] = {
      {"add.u32 %r1, %r0, 1;", kResult},
      {"shl.b32 %r1, %r0, 1;", kResult},
      {"mul.f32 %r1, %r0, 0f00000000;", kResult},
      {"max.s32 %r1, %r0, 100000;", kResult},
      {"setp.eq.u32 %p, %r0, 12345; selp.u32 %r1, 1, 2, %p;", kResult},
      {"setp.eq.u32 %p, %r0, 12345; mov.u32 %r1, 0; @%p add.u32 %r1, %t, 1;",
       kResult},
      {"setp.ne.u32 %p, %r0, 12345; mov.u32 %r1, 0; @%p bra JOIN;"
       "setp.eq.u32 %q, %t, 99; @%q bra JOIN; ld.global.u32 %r1, [%data]; "
       "JOIN:",
       kResult},
      {"setp.eq.u32 %p, %r0, 12345; mov.u32 %r1, 0; @%p st.shared.u32 [%s], 1;",
       "used to decide a branch; "},
      {"mov.u32 %r1, 0; MORE: add.u32 %r1, %r1, 1; and.b32 %r2, %r0, 7;"
       "setp.lt.u32 %p, %r1, %r2; @%p bra MORE; mov.u32 %r1, 0;",
       "used to decide a branch; "},
      {"mad.lo.u32 %r1, %t, %t, %r0;", kResult},
      {"and.b32 %r1, %r0, 4; cvt.u64.u32 %b, %r1; add.u64 %b, %b, %flags;"
       "ld.global.u32 %r1, [%b];",
       "used in an address; "},
      {"shfl.sync.bfly.b32 %r2, %r0, 1, 31, -1; add.u32 %r1, %r2, 1;", kResult},
      {"setp.gt.s32 %p, %r0, 9; vote.sync.ballot.b32 %r1, %p, -1;", kResult},
      {"add.u32 %r2, %r0, 1; st.shared.u32 [%s+512], %r2; bar.sync 0;"
       "ld.shared.u32 %r1, [tile+516];",
       kResult},
      {"add.u32 %r2, %r0, 1; st.local.u32 [frame+48], %r2;"
       "ld.local.u8 %r1, [frame+48];",
       kResult},
      {"red.global.add.u32 [%flags], %r0; mov.u32 %r1, 0;", kResult},
  };
  for (const Source& source : kSources) {
    for (const auto& use : uses) {
      const std::string body =
          Format("{} {} {}", source.code, use.code, kStore);
      EXPECT_EQ(Verdict(body), Format("{}{}", source.deed, use.deed)) << body;
    }
  }
}

TEST(Unwritten, IsQuietWhereItCannotMatter) {
  for (const Source& source : kSources) {
    for (const char* use : {
             "mov.u32 %r1, 1;",
             "add.u32 %r2, %r0, 1; setp.gt.u32 %p, %t, 99;"
             "selp.u32 %r1, %r2, 0, %p;",
             "shr.u32 %r2, %t, 8; and.b32 %r1, %r0, %r2;",
             "shr.u32 %r2, %t, 8; mad.lo.u32 %r1, %r0, %r2, %t;",
             "setp.eq.u32 %p, %r0, 0; @%p bra SMALL; div.u32 %r2, 7, %r0;"
             "bra JOIN; SMALL: mov.u32 %r2, 1; JOIN: setp.gt.u32 %p, %t, 99;"
             "selp.u32 %r1, %r2, 0, %p;",
             "shr.u32 %r2, %t, 8; mul.lo.u32 %r1, %r0, %r2;",
             "bfi.b32 %r2, %t, %r0, 3, 5; bfe.u32 %r3, %r2, 3, 5;"
             "add.u32 %r1, %r3, 1;",
             "prmt.b32 %r2, %r0, %t, 0x3214; st.local.u32 [frame+48], %r2;"
             "ld.local.u8 %r3, [frame+48]; add.u32 %r1, %r3, 1;",
             "or.b32 %r2, %r0, 1; setp.eq.u32 %p, %r2, 0; mov.u32 %r1, 0;"
             "@%p add.u32 %r1, %t, 1;",
             "setp.gt.s32 %p, %r0, 0; setp.gt.and.u32 %p, %t, 99, %p;"
             "mov.u32 %r1, 0; @%p add.u32 %r1, %t, 1;",
             "selp.u32 %r2, 5, %r0, %first;"
             "shfl.sync.idx.b32 %r3, %r2, 0, 31, -1; add.u32 %r1, %r3, 1;",
             "add.u32 %r2, %r0, 1; st.shared.u32 [%s+512], %r2;"
             "st.shared.u32 [%s+512], %t; ld.shared.u32 %r1, [%s+512];",
         }) {
      const std::string body = Format("{} {} {}", source.code, use, kStore);
      EXPECT_EQ(Verdict(body), "") << body;
      EXPECT_EQ(Verdict(body, {.seed = 1}), "") << body;
    }
  }
}

TEST(Unwritten, StaysSoInTheBufferThatItIsCopiedTo) {
  const std::string copy =
      "ld.shared.u32 %r0, [%s]; mad.wide.u32 %b, %t, 8, %flags;"
      "st.global.v2.u32 [%b], {%t, %r0};";
  const auto then_use = [&](int offset) {
    return Verdict(
        Format("{} ld.global.u32 %r2, [%b+{}]; add.u32 %r1, %r2, 1; {}", copy,
               offset, kStore));
  };
  EXPECT_EQ(then_use(0), "copied");
  EXPECT_THAT(then_use(4), StartsWith("loaded from unwritten global memory"));
}

// As a struct has it, when a flag says whether the member holds a value.
TEST(Unwritten, ARegisterMayBeStoredAsItIs) {
  EXPECT_EQ(Verdict(Format("@%first ld.global.u32 %r1, [%data]; {}", kStore)),
            "copied");
}

TEST(Unwritten, AWidenedNumberIsNoPadding) {
  EXPECT_THAT(Verdict(Format(
                  "ld.global.u16 %r0, [%a]; shl.b32 %r1, %r0, 16; {}", kStore)),
              HasSubstr(kResult));
  EXPECT_THAT(Verdict(Format("ld.global.u8 %r1, [%a]; {}", kStore)),
              HasSubstr(kResult));
}

TEST(Unwritten, ABitFieldLeavesItsNeighboursAsTheyWere) {
  const auto then_use = [](const char* mask) {
    return Verdict(
        Format("ld.global.u32 %r0, [%a]; bfi.b32 %r0, %t, %r0, 0, 7;"
               "st.global.u32 [%a], %r0; ld.global.u32 %r2, [%a];"
               "and.b32 %r2, %r2, {}; mul.lo.u32 %r1, %r2, 3; {}",
               mask, kStore));
  };
  EXPECT_EQ(then_use("0x7F"), "");
  EXPECT_THAT(then_use("0xFF80"), HasSubstr(kResult));
}

TEST(Unwritten, AnAtomicDefinesOnlyWhatItOverwrites) {
  const auto then_use = [](const char* atomic) {
    return Verdict(Format("{} ld.shared.u32 %r2, [%s]; add.u32 %r1, %r2, 1; {}",
                          atomic, kStore));
  };
  EXPECT_EQ(then_use("atom.shared.exch.b32 %r0, [%s], 1;"), "");
  EXPECT_EQ(then_use("red.shared.and.b32 [%s], 0;"), "");
  EXPECT_THAT(then_use("red.shared.add.u32 [%s], 1;"), HasSubstr(kResult));
  EXPECT_THAT(then_use("atom.shared.cas.b32 %r0, [%s], 0, 1;"),
              HasSubstr(kResult));
  for (const char* update : {"add.u32", "max.s32", "or.b32"}) {
    EXPECT_THAT(Verdict(Format("red.global.{} [%a], 2;", update)),
                HasSubstr(kResult))
        << update;
  }
}

// It adds to the first byte of a word.
TEST(Unwritten, ACompareAndSwapLoopMayCarryUnwrittenBytes) {
  constexpr std::string_view kLoop = R"(
      ld.volatile.global.u32 %r0, [%fresh];
    again:
      add.u32 %r1, %r0, 1;
      bfi.b32 %r1, %r1, %r0, 0, 8;
      atom.global.cas.b32 %r2, [%fresh], %r0, %r1;
      setp.ne.u32 %p, %r2, %r0;
      mov.u32 %r0, %r2;
      @%p bra again;)";
  EXPECT_EQ(Verdict(Format("@%first st.global.u8 [%fresh], 0; bar.sync 0; {}",
                           kLoop)),
            "");
  EXPECT_THAT(Verdict(kLoop), HasSubstr(kResult));
}

// Rows 8 to 15 of A are unwritten, and so are those of the product.
TEST(Unwritten, AMatrixProductSpoilsOnlyTheRowsThatHaveIt) {
  const auto storing = [](int sum) {
    return Verdict(Format(R"(
        st.shared.u32 [%s], 0;
        bar.sync 0;
        mov.u32 %r0, tile;
        mad.lo.u32 %r0, %t, 16, %r0;
        ldmatrix.sync.aligned.m8n8.x2.shared.b16 {{%r1, %r2}}, [%r0];
        mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {{%f0, %f1, %f2, %f3}},
            {{%r1, %r2}}, {{%t}}, {{0.0, 0.0, 0.0, 0.0}};
        st.global.f32 [%own], %f{};)",
                          sum));
  };
  EXPECT_EQ(storing(1), "");
  EXPECT_EQ(storing(2),
            Format("loaded from unwritten shared memory; {}", kResult));
}

TEST(Unwritten, AnAsynchronousCopyTakesItAlong) {
  const auto using_word = [](int word) {
    return Verdict(Format(R"(
        mad.wide.u32 %a, %t, 8, %fresh;
        st.global.u32 [%a], %t;
        mad.lo.u32 %s, %t, 4, %s;
        cp.async.ca.shared.global [%s], [%a], 8;
        cp.async.wait_all;
        ld.shared.u32 %r0, [%s+{}];
        add.u32 %r1, %r0, 1; {})",
                          4 * word, kStore));
  };
  EXPECT_EQ(using_word(0), "");
  EXPECT_EQ(using_word(1),
            Format("loaded from unwritten global memory; {}", kResult));
}

// `pair` returns a byte and a word. It writes the word only for a true
// argument.
TEST(Unwritten, EachCallHasNewVariables) {
  const auto findings = [](int second_argument) {
    CollectingSink sink;
    ptx::Harness harness;
    harness.sink = &sink;
    const std::string ptx = Format(R"(
        .func (.param .align 8 .b8 both[8]) pair(.reg .b32 %writes) {{
          .local .align 4 .b8 word[4]; .reg .b32 %r; .reg .pred %p;
          setp.ne.u32 %p, %writes, 0;
          @%p st.local.u32 [word], 7;
          ld.local.u32 %r, [word];
          st.param.b8 [both], 1;
          st.param.b32 [both+4], %r;
        }}
        .entry k(.param .u64 out) {{
          .reg .b64 %out; .reg .b32 %r; .param .align 8 .b8 both[8];
          call (both), pair, (1);
          call (both), pair, ({});
          ld.param.b32 %r, [both+4];
          ld.param.u64 %out, [out];
          red.global.add.u32 [%out], %r;
        }})",
                                   second_argument);
    EXPECT_EQ(harness.Run(ptx, {}, {harness.Allocate(4)}), "");
    return sink.findings();
  };
  EXPECT_THAT(findings(1), IsEmpty());
  ASSERT_THAT(findings(0), SizeIs(1));
  EXPECT_EQ(findings(0)[0].subject, "of local memory");
}

TEST(Unwritten, PrintfUsesItsArgumentsHoweverNarrow) {
  const auto findings = [](const char* store) {
    CollectingSink sink;
    ptx::Harness harness;
    harness.sink = &sink;
    const std::string ptx = Format(R"(
        .extern .func (.param .b32 count) vprintf(.param .b64 f, .param .b64 a);
        .global .b8 format[3] = {{37, 100, 0}};
        .entry k() {{
          .local .align 8 .b8 arguments[8]; .reg .b64 %f, %a; .reg .b32 %n;
          {}
          cvta.global.u64 %f, format;
          cvta.local.u64 %a, arguments;
          call (%n), vprintf, (%f, %a);
        }})",
                                   store);
    EXPECT_EQ(harness.Run(ptx, {}, {}), "");
    return sink.findings();
  };
  EXPECT_THAT(findings("st.local.u8 [arguments], 2;"), IsEmpty());
  EXPECT_THAT(findings(""), SizeIs(1));
}

TEST(Unwritten, SharedMemoryStartsSoInEachBlock) {
  const CheckedRun run =
      RunChecked(R"(
      setp.eq.u32 %p, %block, 0;
      setp.lt.or.u32 %p, %t, 30, %p;
      @%p st.shared.u32 [%s], %t;
      ld.shared.u32 %r0, [%s];
      add.u32 %r0, %r0, 1;
      st.global.u32 [%own], %r0;)",
                 {.grid = {50}, .block = {32}}, {.workers = 3});
  ASSERT_THAT(run.findings, SizeIs(1));
  const Finding& finding = run.findings[0];
  EXPECT_EQ(finding.kind, Kind::kUninitializedRead);
  EXPECT_EQ(finding.severity, Severity::kError);
  EXPECT_EQ(finding.subject,
            R"(of bytes [120, 124) of shared variable "tile")");
  EXPECT_EQ(finding.notes[0].actor.thread.x, 30);
  EXPECT_EQ(finding.notes[0].actor.block.x, 1);
}

TEST(Unwritten, NamesTheBytesThatWereUsedAndBothLines) {
  const CheckedRun run = RunChecked(R"(
      mad.wide.u32 %a, %t, 4, %fresh;
      setp.lt.u32 %p, %t, 60;
      @%p st.global.u32 [%a], %t;
      .loc 1 7 0
      ld.global.u32 %r0, [%a];
      setp.lt.u32 %p, %t, 62;
      .loc 1 9 0
      @%p red.global.add.u32 [%data], %r0;)",
                                    {.block = {64}});
  ASSERT_THAT(run.unwritten.used, SizeIs(1));
  const UnwrittenValues::Used& used = run.unwritten.used[0];
  EXPECT_EQ(used.bytes, ByteSet({240, 248}));
  ASSERT_THAT(used.notes, SizeIs(2));
  EXPECT_EQ(used.notes[0].in_kernel.line, 7);
  EXPECT_EQ(used.notes[0].actor.thread.x, 60);
  EXPECT_EQ(used.notes[1].in_kernel.line, 9);
}

TEST(Unwritten, IsLeftOutWhereARaceExplainsIt) {
  const CheckedRun run = RunChecked(R"(
      mad.wide.u32 %a, %t, 4, %fresh;
      ld.global.u32 %r0, [%a+4];
      add.u32 %r0, %r0, 1;
      st.global.u32 [%a], %r0;)",
                                    {.block = {64}});
  ASSERT_THAT(run.findings, SizeIs(1));
  EXPECT_EQ(run.findings[0].kind, Kind::kKernelRace);
  EXPECT_THAT(run.unwritten.used, IsEmpty());
}

}  // namespace
}  // namespace mgpu::sim::kernel

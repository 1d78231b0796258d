#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/ptx/parse/loader.h"
#include "sim/ptx/parse/module.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kHeader = ".version 8.0 .target sm_90a\n";

std::string Kernel(std::string_view body) {
  return Format(
      ".entry k() {{ .reg .pred %p; .reg .b32 %r<4>; .reg .b64 %d; {} }}",
      body);
}

Module Parse(std::string_view text) {
  const auto module = ParseModule(Format("{}{}", kHeader, text));
  EXPECT_TRUE(module) << module.error().Text();
  return *module.value();
}

const Variable& Named(const Module& module, std::string_view name) {
  const auto found = std::ranges::find(module.variables, name, &Variable::name);
  return module.variables.at(found - module.variables.begin());
}

// Spells an operand with its names resolved.
std::string Show(const Module& module, const Operand& operand) {
  const Function& function = module.functions.back();
  const auto offset = static_cast<int64_t>(operand.value);
  std::string elements;
  for (const Operand& element : operand.elements) {
    elements += (elements.empty() ? "" : " ") + Show(module, element);
  }
  switch (operand.kind) {
    case OperandKind::kRegister:
      return Format("{}{}#{}{}", operand.negated ? "!" : "",
                    function.registers.at(operand.index).name, operand.index,
                    operand.name);
    case OperandKind::kSpecial:
      return std::string(operand.name);
    case OperandKind::kInteger:
      return Format("{}", offset);
    case OperandKind::kFloat32:
      return Format("f{:x}", operand.value);
    case OperandKind::kFloat64:
      return Format("d{}", std::bit_cast<double>(operand.value));
    case OperandKind::kVariable:
      return Format("{}{:+}", module.variables.at(operand.index).name, offset);
    case OperandKind::kFunction:
      return std::string(module.functions.at(operand.index).name);
    case OperandKind::kLabel:
    case OperandKind::kTargets:
    case OperandKind::kPrototype:
      return Format("@{}", operand.index);
    case OperandKind::kAddress:
      return Format("[{}]{:+}", elements, offset);
    case OperandKind::kVector:
      return Format("{{{}}}", elements);
    case OperandKind::kPair:
      return Format("<{}>", elements);
    case OperandKind::kList:
      return Format("({})", elements);
    case OperandKind::kSink:
      break;
  }
  return "_";
}

// The instructions of the last function.
std::vector<std::string> Listing(const Module& module) {
  std::vector<std::string> lines;
  for (const Instruction& instruction : module.functions.back().instructions) {
    std::string& line = lines.emplace_back(instruction.spelling);
    for (const Operand& operand : instruction.operands) {
      line += " " + Show(module, operand);
    }
  }
  return lines;
}

TEST(ParserTest, ReadsEveryFormOfOperand) {
  const Module module = Parse(".global .u32 g[8];" + Kernel(R"(
      .reg .v2 .f32 v;
      ld.global.L2::128B.v2.u32 {%r1, _}, [%d+-8];
      st .u32 [g+4], %tid.x;
      st.u32 g[3], 0f3F800000;
      mov.u64 %d, g[2];
      ld.v2.f32 v, [256];
      add.f32 v.y, v.r, -1.5e1;
      setp.lt.and.s32 %p|_, %r1, WARP_SZ, !%p;
      vmad.s32.s32.s32 %r1, -%r1.h1, %r2, %r3;
      cp.async.bulk.tensor.2d [%r1], [%d, {%r2, %r3}];)"));
  EXPECT_THAT(
      Listing(module),
      ElementsAre(
          "ld.global.L2::128B.v2.u32 {%r1#0 _} [%d#1]-8",
          "st.u32 [g+0]+4 %tid.x", "st.u32 [g+0]+12 f3f800000",
          "mov.u64 %d#1 g+8", "ld.v2.f32 {v#2 v#3} [0]+256",
          "add.f32 v#3 v#2 d-15", "setp.lt.and.s32 <%p#4 _> %r1#0 32 !%p#4",
          "vmad.s32.s32.s32 %r1#0 !%r1#0h1 %r2#5 %r3#6",
          "cp.async.bulk.tensor.2d [%r1#0]+0 [%d#1 {%r2#5 %r3#6}]+0", "ret"));
  EXPECT_THAT(module.functions[0].instructions[0].modifiers,
              ElementsAre("global", "L2::128B", "v2", "u32"));
}

TEST(ParserTest, FoldsConstantsAsCDoes) {
  for (const auto& [expression, value] :
       {std::pair("1 + 2 * 3 << 1", "14"),
        {"0x10 | 0b11 ^ 010", "27"},
        {"-7 / 2", "-3"},
        {"-1 < 0 ? 4 : 5", "4"},
        {"-1 < 0U", "0"},
        {"-8 >> 1", "-4"},
        {"(.u64)-8 >> 62", "3"},
        {"!(3 % 3) && ~0", "1"},
        {"(1 << 63) / -1", "-9223372036854775808"},
        {"1.0 / 4.0 - .5", "d-0.25"}}) {
    EXPECT_EQ(Listing(Parse(Kernel(Format("nanosleep {};", expression))))[0],
              Format("nanosleep {}", value));
  }
}

TEST(ParserTest, InnerScopesHideRegistersAndLabels) {
  const Module module = Parse(Kernel(R"(
      L: mov.b32 %r1, %r3;
      { .reg .b32 %r<2>; bra L; mov.b32 %r1, %r3; L: bra END; }
      { bra L; }
      T: .branchtargets END, L, N<2>;
      N1: brx.idx %r1, T;
      N0: ret; END:)"));
  EXPECT_THAT(
      Listing(module),
      ElementsAre("mov.b32 %r1#0 %r3#1", "bra @3", "mov.b32 %r1#2 %r3#1",
                  "bra @7", "bra @0", "brx.idx %r1#0 @0", "ret", "ret"));
  EXPECT_THAT(module.functions[0].branch_targets[0], ElementsAre(7, 0, 6, 5));
}

TEST(ParserTest, CallsHaveOneShapeAndAliasesResolve) {
  const Module module = Parse(R"(
      .func (.param .b32 r) f(.param .align 8 .b8 a[16]);
      .func g() {} .func h(); .alias h, g; .func i(); .alias i, h;)" +
                              Kernel(R"(
      { .param .align 8 .b8 x[16]; .param .b32 y; call.uni (y), f, (x); }
      { .param .b32 z; P: .callprototype _ (.param .b32 _); call %d, (z), P; }
      call h; call i;)"));
  EXPECT_THAT(Listing(module),
              ElementsAre("call.uni (y+0) f (x+0)", "call () %d#0 (z+0) @0",
                          "call () g ()", "call () g ()", "ret"));
  EXPECT_FALSE(module.functions[*module.FindFunction("f")].is_defined);
}

TEST(ParserTest, LaysOutParameters) {
  const Module module = Parse(R"(
      .entry k(.param .u8 a, .param .u64 .ptr .global .align 256 b,
               .param .align 64 .b8 c[3]) .maxntid 8, 4
          .maxnreg 32 .minnctapersm 2 .explicitcluster {})");
  const auto at = [](uint64_t offset) {
    return testing::Field(&Variable::offset, offset);
  };
  EXPECT_THAT(module.variables, ElementsAre(at(0), at(8), at(64)));
  const Function& kernel = module.functions[0];
  EXPECT_EQ(kernel.formal_bytes, 67);
  EXPECT_THAT(*kernel.bounds.max_threads, ElementsAre(8, 4, 1));
  EXPECT_TRUE(kernel.bounds.explicit_cluster);
}

TEST(ParserTest, ReadsInitializers) {
  const Module module = Parse(R"(
      .func f();
      .extern .const .s16 table[][2];
      .const .s16 table[][2] = {{1}, {-2, 3}};
      .global .f32 half = 0.5;
      .global .u64 links[4] = {generic(table)+2, f, links};
      .global .u8 packed[2] = {7, 0xFF00(generic(half))};)");
  EXPECT_THAT(Named(module, "table").initializer,
              ElementsAre(1, 0, 0xFE, 0xFF, 3, 0));
  EXPECT_EQ(Named(module, "table").size, 8);
  EXPECT_FALSE(Named(module, "table").is_extern);
  EXPECT_THAT(Named(module, "half").initializer, ElementsAre(0, 0, 0, 0x3F));
  using testing::FieldsAre;
  EXPECT_THAT(Named(module, "links").relocations,
              ElementsAre(FieldsAre(0, 8, 0, false, true, 0, 2),
                          FieldsAre(8, 8, 0, true, false, 0, 0),
                          FieldsAre(16, 8, 0, false, false, 2, 0)));
  EXPECT_THAT(Named(module, "packed").relocations,
              ElementsAre(FieldsAre(1, 1, 1, false, true, 1, 0)));
}

// The bytes are those that ptxas gives.
TEST(ParserTest, FillsBitTypesWithFloats) {
  const Module module = Parse(R"(
      .global .b16 h[2] = {0d3FF81234567789AB, 0f12345678};
      .global .b32 w = 1.5;
      .global .b64 d = 0f3FC00000;)");
  EXPECT_THAT(Named(module, "h").initializer,
              ElementsAre(0xAB, 0x89, 0x78, 0x56));
  EXPECT_THAT(Named(module, "w").initializer, ElementsAre(0, 0, 0xC0, 0x3F));
  EXPECT_THAT(Named(module, "d").initializer,
              ElementsAre(0, 0, 0xC0, 0x3F, 0, 0, 0, 0));
}

TEST(ParserTest, RecognizesDynamicSharedMemory) {
  const auto is_dynamic = [](std::string_view text) {
    return Parse(text).variables.at(0).is_dynamic_shared;
  };
  EXPECT_TRUE(is_dynamic(".extern .shared .align 16 .b8 s[];"));
  EXPECT_TRUE(is_dynamic(Kernel(".shared .align 16 .b8 __dynamic_shmem__0;")));
  EXPECT_FALSE(is_dynamic(".shared .b8 s;"));
}

TEST(ParserTest, KnowsLlvmsEmptyArraysBelowAnyComments) {
  const auto module =
      ParseModule(Format("/* {:200} */\n// Generated by LLVM NVPTX Back-End\n{}"
                         ".shared .b8 empty; .shared .u8 byte;",
                         "A licence.", kHeader));
  EXPECT_TRUE(module.value()->variables.at(0).is_dynamic_shared);
  EXPECT_FALSE(module.value()->variables.at(1).is_dynamic_shared);
}

TEST(ParserTest, KeepsManyNamesApart) {
  constexpr uint32_t kNames = 1000;
  std::string outer;
  std::string uses;
  for (uint32_t i = 0; i < kNames; ++i) {
    outer += Format(".global .b8 v{};", i);
    uses += Format("prefetch.global.L2 [v{}];", i);
  }
  const Module module = Parse(outer + Kernel("{" + outer + uses + "}" + uses));
  const std::vector<Instruction>& code = module.functions[0].instructions;
  for (uint32_t i = 0; i < 2 * kNames; ++i) {
    ASSERT_EQ(code.at(i).operands[0].elements[0].index,
              (i + kNames) % (2 * kNames));
  }
}

TEST(ParserTest, FollowsSourceLinesThroughInlining) {
  const Module module = Parse(Kernel(R"(
      .loc 7 10 1
      .loc 8 20 1, function_name $L__info_string0, inlined_at 7 10 1
      .loc 8 30 1, function_name .debug_str+4, inlined_at 8 20 1
      trap;
      .loc 7 0 0
      trap;)") + R"(
      .file 7 "/a b" "caf\303\251 \"x\".cu"
      .file 8 "lib.h", 1700000000, 42
      .section .debug_str { $L__info_string0: .b8 95,0 .b64 k+4 })");
  const std::vector<Instruction>& code = module.functions[0].instructions;
  EXPECT_EQ(code[0].line, 6);
  const auto describe = [&](const SourceLocation& place) {
    return Format("{}:{}", module.files.at(place.file), place.line);
  };
  EXPECT_EQ(describe(code[0].source), "lib.h:30");
  EXPECT_EQ(describe(code[0].inlined_at), "/a b/café \"x\".cu:10");
  EXPECT_EQ(code[1].source.line, 0);
}

TEST(ParserTest, AcceptsFilesAsPeopleSaveThem) {
  for (const char* end : {"\n", "\r\n", "\r"}) {
    const auto module = ParseModule(
        Format("\xEF\xBB\xBF.version\t8.0{0}.target sm_80 // größe{0}/* 核{0}*/"
               ".entry größe() {{{0}\ttrap;{0}}} // no newline",
               end));
    ASSERT_TRUE(module) << module.error().Text();
    EXPECT_EQ((*module)->FindFunction("größe"), 0);
    EXPECT_EQ((*module)->functions[0].instructions[0].line, 5);
    EXPECT_EQ((*module)->QuoteLine(5), "trap;");
  }
}

TEST(ParserTest, AnErrorGivesItsLineAndQuotesIt) {
  const Error error =
      ParseModule(Format("{}{}", kHeader, Kernel("\n\tmov.b32  %r0, 1\n ret;")))
          .error();
  EXPECT_EQ(error.kind, Kind::kInvalidArgument);
  EXPECT_EQ(error.Text(),
            "PTX line 3: expected ';', found 'ret'\n3 | mov.b32 %r0, 1");
}

TEST(ParserTest, NamesEachMistake) {
  const std::pair<std::string, const char*> mistakes[] = {
      {Kernel("frob.u32 %r1;"), "'frob.u32' is not a PTX instruction"},
      {Kernel("mov.b32 %r4, 1;"), "'%r4' is not declared"},
      {Kernel("mov.b32 %r1, %tid.q;"), "'%tid.q' is not declared"},
      {Kernel("mov.b32 %r1.x, 1;"), "has no component 'x'"},
      {Kernel("add.s32 %r1, -%r1, 1;"), "'-' does not apply"},
      {Kernel("add.s32 %r1+1, %r1, 1;"), "found '+'"},
      {Kernel("add.s32 %r1, %r1-1, 1;"), "found '-'"},
      {Kernel("add.s32 %r1, %r1+%r2, 1;"), "found '%r2'"},
      {Kernel("add.s32 %r1, %r1+1.0, 1;"), "expected an integer"},
      {Kernel("mov.b32 %r1, %tid.x+1;"), "found '+'"},
      {Kernel("mov.b64 %d, {%r1+1, %r2};"), "found '+'"},
      {".func f(.reg .b32 a);" + Kernel("call f, (%r1+1);"), "found '+'"},
      {".global .u64 t[1];" + Kernel("call %d, t;"), "and a prototype"},
      {Kernel("@%r1 ret;"), "'%r1' is not a predicate"},
      {Kernel("{ L: ret; } bra L;"), "label 'L' is not defined"},
      {Kernel("L: L: ret;"), "label 'L' is defined twice"},
      {Kernel(".reg .b32 %d;"), "'%d' is declared twice"},
      {Kernel("mov.b32 %r1, 1 / 0;"), "'/' is undefined"},
      {Kernel("mov.b32 %r1, 0f3F80;"), "'0f3F80' is no number"},
      {Kernel("mov.b64 %d, 18446744073709551616;"), "is no number"},
      {Kernel("call k;"), "a kernel cannot be called"},
      {Kernel("call %d;"), "a register and a prototype"},
      {Kernel("ret; `"), "unexpected character '`'"},
      {Kernel("/* ret;"), "never ends"},
      {Kernel("") + Kernel(""), "'k' is defined twice"},
      {".func f(.param .b32 a);" + Kernel("call f;"), "has 0 arguments"},
      {".func f(.param .b32 a);" + Kernel(".param .b64 x; call f, (x);"),
       "a .param of 4 bytes"},
      {".func f(); .func f(.param .b32 a) {}",
       "does not match its declaration"},
      {".func f(); .alias f, f;", "another function"},
      {Kernel("T: .branchtargets L<0>;"), "expected a label"},
      {".entry k() { ret;", "expected '}', but the text ends"},
      {".entry k(.reg .b32 a) {}", "must be .param"},
      {".global .u8 a[1] = {1, 2};", "too many values"},
      {".global .u32 a = 1.5;", "does not suit the type .u32"},
      {".global .align 3 .u32 a;", "not a power of two"},
      {".global .u33 a;", "expected a type, found '.u33'"},
      {".shared .u32 a = 1;", "cannot have an initializer"},
      {".shared .u32 a; .global .u64 b = a;", "cannot hold the address of 'a'"},
      {".local .u32 a;", "inside a function"},
      {".file 1 \"a", "not closed"},
  };
  for (const auto& [text, message] : mistakes) {
    const auto module = ParseModule(Format("{}{}", kHeader, text));
    ASSERT_FALSE(module) << text;
    EXPECT_EQ(module.error().kind, Kind::kInvalidArgument);
    EXPECT_THAT(module.error().Text(), HasSubstr(message));
  }
}

TEST(ParserTest, TakesRareDirectivesAsPtxasDoes) {
  const auto module = ParseModule(
      ".version 8.0 .target sm_80 .target sm_90 .address_size 0x40 "
      ".attribute(.managed) .global .u32 m; .align 64 .const .align 8 .u8 c;"
      ".func f(.align 8 .param .b8 a[8]);" +
      Kernel(".target sm_90 ld.global.u32 %r1, [%d].unified;"));
  ASSERT_TRUE(module) << module.error().Text();
  EXPECT_EQ((*module)->target, "sm_90");
  EXPECT_EQ(Named(**module, "c").alignment, 64);
}

TEST(ParserTest, RefusesWhatIsNewerThanTheHeader) {
  const auto refusal = [](std::string_view header, std::string_view body) {
    const auto module = ParseModule(Format("{} {}", header, Kernel(body)));
    return module ? "" : module.error().Text();
  };
  constexpr char kRedux[] = "redux.sync.add.u32 %r1, %r1, -1;";
  EXPECT_EQ(refusal(".version 7.0 .target sm_80", kRedux), "");
  EXPECT_THAT(refusal(".version 7.0 .target sm_75", kRedux),
              HasSubstr("needs .target sm_80 and .version 7.0 or later, and "
                        "the module has sm_75 and 7.0"));
  EXPECT_THAT(
      refusal(".version 7.8 .target sm_90", "cp.async.bulk.commit_group;"),
      HasSubstr(".version 8.0"));
  EXPECT_THAT(
      refusal(".version 8.0 .target sm_90", "wgmma.fence.sync.aligned;"),
      HasSubstr(".target sm_90a"));
}

TEST(ParserTest, ChecksTheHeader) {
  EXPECT_THAT(ParseModule("hello").error().Text(),
              HasSubstr("expected '.version', found 'hello'"));
  EXPECT_EQ(
      ParseModule(".version 8.0 .target sm_50 .address_size 32").error().kind,
      Kind::kUnsupported);
  // The decoder refuses what a later ISA adds, if it is ever launched.
  EXPECT_TRUE(ParseModule(".version 12.0 .target sm_200 " + Kernel("frob;")));
}

}  // namespace
}  // namespace mgpu::sim::ptx

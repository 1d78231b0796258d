#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/image/image.h"
#include "sim/ptx/parse/loader.h"
#include "sim/ptx/parse/memory_cap.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

using testing::HasSubstr;

using LimitsTest = MemoryCapTest;

std::string Repeat(std::string_view text, uint64_t count) {
  std::string repeated;
  repeated.reserve(text.size() * count);
  for (uint64_t i = 0; i < count; ++i) repeated += text;
  return repeated;
}

// Returns "" if the kernel is accepted.
std::string Refusal(std::string_view body, std::string_view parameters = "") {
  const auto module = ParseModule(Format(
      ".version 8.0 .target sm_80 .entry k({}) {{ {} }}", parameters, body));
  return module ? "" : module.error().Text();
}

TEST_F(LimitsTest, TextSize) {
  const std::string text(kMaxPtxBytes + 1, ' ');
  EXPECT_THAT(LoadModule(text.c_str()).error().Text(),
              HasSubstr("limit of 268435456"));
  EXPECT_THAT(ParseModule(text).error().Text(),
              HasSubstr("limit is 268435456"));
}

TEST_F(LimitsTest, Nesting) {
  const auto scopes = [](uint64_t n) {
    return Repeat("{", n) + Repeat("}", n);
  };
  EXPECT_EQ(Refusal(scopes(255)), "");
  constexpr uint64_t kDeep = 1000000;
  for (const std::string& body :
       {scopes(256), scopes(kDeep), "trap " + Repeat("(", kDeep),
        "trap " + Repeat("-", kDeep), "trap " + Repeat("1?", kDeep),
        "trap" + Repeat(".a", kDeep), ".global .b8 a" + Repeat("[1]", kDeep)}) {
    EXPECT_THAT(Refusal(body), HasSubstr("limit of 256")) << body.substr(0, 20);
  }
}

TEST_F(LimitsTest, Registers) {
  EXPECT_EQ(Refusal(".reg .b32 r<4194304>; mov.b32 r4194303, 0;"), "");
  EXPECT_THAT(Refusal(".reg .b32 r<2000000000>;"),
              HasSubstr("limit of 4194304"));
  EXPECT_THAT(Refusal(".reg .b32 r<4194304>, s;"),
              HasSubstr("limit of 4194304"));
}

TEST_F(LimitsTest, Statements) {
  constexpr uint64_t kLimit = 1 << 23;
  EXPECT_THAT(Refusal(Repeat(Repeat("ret;\n", 1024), kLimit / 1024) + "ret;"),
              HasSubstr("line 8388609: past the limit of 8388608 statements"));
  const std::string semicolons(kLimit + 1, ';');
  EXPECT_EQ(Refusal(Format("/*{0}*/ .pragma \"{0}\"; //{0}\n", semicolons)),
            "");
}

TEST_F(LimitsTest, Operands) {
  const auto trap = [](uint64_t operands) {
    return "trap 1" + Repeat(",1", operands - 1) + ";";
  };
  EXPECT_EQ(Refusal(trap(65536)), "");
  EXPECT_THAT(Refusal(trap(65537)), HasSubstr("limit of 65536 operands"));
  EXPECT_THAT(Refusal("trap [0]" + Repeat(",[0]", 65536)),
              HasSubstr("limit of 65536 operands"));

  // With the two statements that go before them, these are at the limit.
  const std::string most = Repeat(trap(65536), 511) + trap(65534);
  EXPECT_THAT(Refusal("ret; trap r;" + most), HasSubstr("not declared"));
  for (const char* more : {"ret; trap 1, 1;", ".reg .v2 .b32 r; trap r;"}) {
    EXPECT_THAT(Refusal(more + most), HasSubstr("limit of 33554432 operands"));
  }
}

TEST_F(LimitsTest, DataIsNoOperand) {
  EXPECT_THAT(
      ParseModule(".version 8.0 .target sm_80 .global .b8 a[] = {" +
                  std::string((1 << 25) + 1, ',') + "}; .entry k() { ret; }")
          .error()
          .message,
      HasSubstr("found ','"));
}

TEST_F(LimitsTest, Paths) {
  const auto file = [](uint64_t bytes) {
    return Format(".file 1 \"{}\"", std::string(bytes, 'a'));
  };
  EXPECT_EQ(Refusal(file(4096)), "");
  EXPECT_THAT(Refusal(file(4097)), HasSubstr("limit of 4096"));
}

TEST_F(LimitsTest, Variables) {
  EXPECT_EQ(Refusal(".global .align 16777216 .b8 a;"), "");
  EXPECT_THAT(Refusal(".global .align 33554432 .b8 a;"),
              HasSubstr("limit of 16777216"));
  EXPECT_EQ(Refusal(".global .b8 a[1 << 40] = {1};"), "");
  EXPECT_THAT(Refusal(".global .b64 a[1 << 32][1 << 32];"),
              HasSubstr("bytes in a variable"));
  std::string tables = ".global .b8 a;";
  for (int i = 0; i < 9; ++i) {
    tables +=
        Format(".global .b64 t{}[] = {{{}a}};", i, Repeat("a,", (1 << 20) - 1));
  }
  EXPECT_THAT(Refusal(tables), HasSubstr("initialized bytes"));
  EXPECT_THAT(Refusal(".global .b8 a<2000000>;"), HasSubstr("limit of 16384"));
  EXPECT_EQ(Refusal("", ".param .b8 a[32764]"), "");
  EXPECT_THAT(Refusal("", ".param .b8 a[32765]"), HasSubstr("limit of 32764"));
}

TEST_F(LimitsTest, ParametersOfCalls) {
  const auto calls = [](uint64_t count) {
    return Refusal(
        ".reg .b64 f; .param .b8 a[16384];"
        "P: .callprototype _ (.param .b8 _[16384]);" +
        Repeat("call f, (a), P;", count));
  };
  EXPECT_EQ(calls(4095), "");
  EXPECT_THAT(calls(4096), HasSubstr("limit of 67108864"));
  EXPECT_THAT(
      ParseModule(".version 8.0 .target sm_80 .func f(.param .b8 a[1 << 27]);")
          .error()
          .message,
      HasSubstr("limit of 67108864"));
}

TEST_F(LimitsTest, Declarations) {
  EXPECT_THAT(Refusal("T: .branchtargets L" + Repeat(",L", 1 << 21)),
              HasSubstr("limit of 2097152"));
  // Each list of targets copies a signature.
  std::string results = ".reg .b32 r";
  for (int i = 0; i < 30000; ++i) results += Format(", .reg .b32 r{}", i);
  EXPECT_THAT(
      ParseModule(
          Format(
              ".version 8.0 .target sm_80 .func ({}) f(); .entry k() {{ {} }}",
              results, Repeat("{ T: .calltargets f; }", 100000)))
          .error()
          .message,
      HasSubstr("limit of 2097152"));
}

TEST_F(LimitsTest, ALargeModuleFitsAndALargerOneSaysSo) {
  const std::string body =
      ".reg .b32 r;" + Repeat("add.u32 r, r, 1;\n", 500000);
  EXPECT_EQ(Refusal(body), "");
  Cap(64);
  EXPECT_THAT(Refusal(body), HasSubstr("too little memory"));
}

}  // namespace
}  // namespace mgpu::sim::ptx

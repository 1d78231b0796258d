// The device's limits that a kernel could otherwise turn into the host's
// memory.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "sim/ptx/parse/memory_cap.h"
#include "sim/ptx/testing/harness.h"
#include "sim/ptx/testing/snippet.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

using testing::HasSubstr;
using LimitsTest = MemoryCapTest;

constexpr uint64_t kHuge = uint64_t{1} << 39;

// Runs one thread that loads the last byte of an array.
std::string Touch(std::string_view space, uint64_t bytes,
                  std::string_view target = "sm_90a") {
  return Harness().Run(
      Format(".version 8.0 .target {} .entry k() {{ .reg .b32 r; .{} .b8 a[{}];"
             "ld.{}.u8 r, [a + {}]; }}",
             target, space, bytes, space, bytes - 1),
      {}, {});
}

TEST_F(LimitsTest, EachStateSpace) {
  struct Limit {
    const char* space;
    uint64_t bytes;
    const char* target = "sm_90a";
  };
  for (const auto& [space, bytes, target] :
       {Limit{"shared", 232448}, Limit{"shared", 49152, "sm_90"},
        Limit{"const", 65536}, Limit{"local", 524288}}) {
    EXPECT_EQ(Touch(space, bytes, target), "");
    for (const uint64_t more : {bytes + 1, kHuge}) {
      EXPECT_THAT(Touch(space, more, target), HasSubstr(Format(" {}", bytes)));
    }
  }
}

TEST_F(LimitsTest, DeviceMemory) {
  constexpr uint64_t kDevice = uint64_t{16} << 30;
  EXPECT_THAT(Touch("global", kDevice + 1), HasSubstr("MGPU_DEVICE_MEMORY"));
  EXPECT_THAT(Touch("global", kDevice), HasSubstr("the host has no room"));
}

TEST_F(LimitsTest, Alignment) {
  ExpectResults({.body = "mov.u64 %x, a0; mov.u64 %y, a1; or.b64 %x, %x, %y; "
                         "cvt.u32.u64 %r, %x; shl.b32 %r, %r, 8;",
                 .declarations = ".global .align 16777216 .b8 a<2>;"},
                [](uint32_t) { return 0; });
  EXPECT_THAT(
      FaultOf({".shared .align 16777216 .b8 a[1]; st.shared.u8 [a], 0;"}),
      HasSubstr("alignment takes shared variable \"a\""));
  EXPECT_THAT(FaultOf({.declarations = ".const .align 16777216 .b8 a<100>;"}),
              HasSubstr("alignment takes constant \"a4\""));
}

TEST_F(LimitsTest, Stack) {
  EXPECT_THAT(FaultOf({"again: alloca.u64 %x, 4096; bra again;"}),
              HasSubstr("limited to 524288 bytes"));
}

TEST_F(LimitsTest, CallDepth) {
  const auto recurse = [](int depth, int64_t threads, std::string_view after) {
    return FaultOf(
        {.body = Format("call f, ({});", depth),
         .block = {threads},
         .declarations = Format(
             ".func f(.reg .b32 n) {{ .reg .pred p; .reg .b32 m, a, b, c;"
             "setp.eq.u32 p, n, 0; @p ret; add.u32 a, n, 1; add.u32 b, n, 2;"
             "add.u32 c, n, 3; sub.u32 m, n, 1; call f, (m); {} }}",
             after)});
  };
  EXPECT_EQ(recurse(4096, 1, ""), "");
  EXPECT_THAT(recurse(4097, 1, ""), HasSubstr("4097 recursive calls deep"));
  EXPECT_THAT(recurse(4000, 1024, "st.v4.u32 [0], {n, a, b, c};"),
              HasSubstr("67108864 bytes of registers"));
}

TEST_F(LimitsTest, LiveRegisters) {
  constexpr int kValues = 3000;
  std::string body = Format(".reg .b32 %v<{}>;", kValues);
  for (int i = 0; i < kValues; ++i) body += "@%p st.u32 [%memory], 0;";
  for (int i = 0; i < kValues; ++i) body += Format("add.u32 %r, %r, %v{};", i);
  EXPECT_TRUE(FaultOf({body}).starts_with(
      "unsupported: function \"snippet\" is too large"));
}

TEST_F(LimitsTest, Malloc) {
  for (const uint64_t bytes :
       {uint64_t{8} << 20, (uint64_t{8} << 20) + 1, kHuge}) {
    const std::string fault = FaultOf(
        {.body = Format("call (%x), malloc, ({}); st.u32 [%x], 0;", bytes),
         .block = {1},
         .declarations =
             ".extern .func (.param .b64 p) malloc(.param .b64 n);"});
    EXPECT_EQ(fault.find("null pointer") != std::string::npos, bytes > 8 << 20)
        << fault;
  }
}

// An edge from each caller to each callee would not fit.
TEST_F(LimitsTest, ManyCallsThroughPointers) {
  constexpr int kFunctions = 10000;
  std::string functions;
  std::string body;
  for (int i = 0; i < kFunctions; ++i) {
    functions += Format(
        ".func f{0}() {{}} .func g{0}(.reg .b64 f) {{"
        "P: .callprototype _ (); call f, (), P; }}",
        i);
    body += Format("mov.u64 %x, f{0}; call g{0}, (%x);", i);
  }
  EXPECT_EQ(FaultOf({.body = body, .declarations = functions}), "");
}

}  // namespace
}  // namespace mgpu::sim::ptx

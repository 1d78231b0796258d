#include "tools/diff/diff.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "support/file.h"
#include "tools/process/files.h"
#include "tools/process/temporary_directory.h"

namespace mgpu::tools::diff {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

// `scale` multiplies a buffer, and `wild` stores far beyond it.
constexpr char kKernels[] = R"(.version 8.0 .target sm_80 .address_size 64
  .entry wild(.param .u64 data, .param .f32 factor) {
    .reg .b64 at;
    ld.param.u64 at, [data];
    st.global.u32 [at+4096], 0;
  }
  .entry scale(.param .u64 data, .param .f32 factor) {
    .reg .b64 at; .reg .b32 i, x, y;
    ld.param.u64 at, [data];
    ld.param.f32 y, [factor];
    mov.u32 i, %tid.x;
    mad.wide.u32 at, i, 4, at;
    ld.global.f32 x, [at];
    mul.rn.f32 x, x, y;
    st.global.f32 [at], x;
  })";

class DiffTest : public testing::Test {
 protected:
  // Returns what is printed and the exit code, or else the error.
  std::string Diff() const {
    char* text = nullptr;
    size_t size = 0;
    std::FILE* out = open_memstream(&text, &size);
    const auto code = DiffCommand(options_, out);
    std::fclose(out);
    const std::string printed(text, size);
    std::free(text);
    return code ? printed + "exit " + std::to_string(*code)
                : code.error().Text();
  }

  std::string Write(const std::string& name, const std::string& text) const {
    EXPECT_TRUE(WriteFile(scratch_.File(name), text));
    return scratch_.File(name);
  }

  void UseKernels(const std::string& only) {
    options_.only = only;
    options_.file = {.path = Write("kernels.ptx", kKernels),
                     .block = "2",
                     .arguments = {"f32[2]=1.5", "f32=2"}};
  }

  const TemporaryDirectory scratch_ = TemporaryDirectory::Create().value();
  DiffOptions options_{.sides = {"sim", "sim"},
                       .library = AbsolutePath("libmgpu.so"),
                       .jobs = 1};
};

// conformance/hardware compares all of the kernels with this recording.
TEST_F(DiffTest, ComparesBuiltInKernelsWithACompactRecording) {
  options_.sides[1] = "@conformance/hardware/h200.txt";
  options_.only = "cvt.pack";
  options_.jobs = 3;
  EXPECT_EQ(Diff(), "8 of 8 kernels agree\nexit 0");
}

TEST_F(DiffTest, RecordsAUsersKernelAndNoticesAChange) {
  UseKernels("scale");
  options_.record = scratch_.File("answers");
  ASSERT_EQ(Diff(), "1 of 1 kernels agree\nexit 0");
  std::string recording = ReadFile(options_.record).value();
  ASSERT_THAT(recording, EndsWith("\nscale\tbytes 0000404000004040\n"));

  options_.record = "";
  options_.sides[1] =
      "@" + Write("changed", recording.replace(recording.size() - 9, 2, "01"));
  EXPECT_THAT(Diff(),
              HasSubstr("the first is element 1\n  sim gives 0x40400000 (3)"));
  EXPECT_THAT(Diff(), EndsWith("0 of 1 kernels agree\nexit 1"));
  options_.file.tolerance = 1e-6;
  EXPECT_THAT(Diff(), EndsWith("exit 0"));
  options_.seed = 1;
  EXPECT_THAT(Diff(), HasSubstr("is not a recording with --seed 1"));
}

TEST_F(DiffTest, AKernelThatEndsItsProcessCostsOnlyItself) {
  UseKernels("");
  EXPECT_EQ(Diff(),
            "wild: sim exited with 66\n"
            "stopped at kernel 1 of 2; --all goes on\nexit 1");
  options_.all = true;
  for (const char* check : {"error", "report", ""}) {
    options_.settings["MGPU_CHECK"] = check;
    EXPECT_THAT(Diff(), EndsWith("1 of 2 kernels agree\nexit 1")) << check;
  }
}

TEST_F(DiffTest, GivesUpOnASideThatDoesNotAnswer) {
  options_.only = "abs.s16";
  options_.timeout_seconds = 0;
  EXPECT_THAT(Diff(), HasSubstr("gave no answer in 0 s"));
}

TEST_F(DiffTest, NamesWhatIsWrongWithItsOptions) {
  UseKernels("scale");
  for (const char* argument : {"f33=1", "u8=256", "f32", "f32[0]", "f32[2",
                               "f32=x", "f64[999999999]"}) {
    options_.file.arguments[1] = argument;
    EXPECT_THAT(Diff(), HasSubstr("cannot read the argument")) << argument;
  }
  options_.file.arguments[1] = "f64=1";
  EXPECT_THAT(Diff(), HasSubstr("has 4 bytes, and its --arg has 8"));
  options_.file.arguments.pop_back();
  EXPECT_THAT(Diff(), HasSubstr("has 2 parameters"));

  UseKernels("missing");
  EXPECT_THAT(Diff(), HasSubstr("no kernel's name contains"));
  UseKernels("scale");
  options_.sides[1] = "cdua";
  EXPECT_THAT(Diff(), HasSubstr("is not sim, cuda, hip"));
  options_.sides[1] = options_.file.path;
  EXPECT_THAT(Diff(), HasSubstr("cannot run kernels on"));
}

}  // namespace
}  // namespace mgpu::tools::diff

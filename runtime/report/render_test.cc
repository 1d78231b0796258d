#include "runtime/report/render.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "support/format.h"

namespace mgpu {
namespace {

constexpr SiteUnit kPtxLines = {"PTX line", "ptx_line"};

using ::testing::HasSubstr;
using ::testing::Not;

[[gnu::noinline]] Call CallFromHere() {
  return {7, "mgpuMemcpy", __builtin_return_address(0)};
}

TEST(RenderTest, NamesAndQuotesTheCallersLine) {
  const Note note = {"read by a copy", CallFromHere()};
  const int line = __LINE__ - 1;
  const std::string text = RenderText({.kind = Kind::kRace,
                                       .subject = "on bytes [0, 4)",
                                       .notes = {note},
                                       .advice = "Wait."},
                                      /*colour=*/false);
  EXPECT_THAT(text,
              testing::StartsWith(
                  "mgpu: error: race on bytes [0, 4)\n  read by a copy, "));
  EXPECT_THAT(text, HasSubstr(Format("render_test.cc:{} in ", line)));
  EXPECT_THAT(text,
              testing::EndsWith(Format("{} | const Note note = {{\"read by a "
                                       "copy\", CallFromHere()}};\n  Wait.\n",
                                       line)));
}

TEST(RenderTest, QuotesAKernelsLineFromAFileSavedOnWindows) {
  const std::string path = testing::TempDir() + "a \"b\".mlir";
  std::ofstream(path) << "\xEF\xBB\xBF"
                         "first\r\n\tsecond é\r\n";
  const auto text = [&](uint32_t line) {
    return RenderText({.notes = {{.text = "written",
                                  .in_kernel = {path, line, 30, &kPtxLines}}}},
                      /*colour=*/false);
  };
  EXPECT_THAT(text(1), testing::EndsWith("a \"b\".mlir:1\n       1 | first\n"));
  EXPECT_THAT(text(2), testing::EndsWith("       2 | second é\n"));
  EXPECT_THAT(text(3), testing::EndsWith(".mlir:3\n"));
  EXPECT_THAT(text(0), testing::EndsWith("  written, PTX line 30\n"));
}

TEST(RenderTest, FillsInTheActorAndDemanglesOnlyForPeople) {
  const Finding finding = {
      .notes = {{.text = "read by <thread> of <kernel>",
                 .in_kernel = {.site = 9},
                 .actor = {"_Z5scalePfi", {1, 2, 0, 2}, {3, 4, 5}, -1}}},
      .kernels = {"_Z5scalePfi"}};
  EXPECT_THAT(RenderText(finding, /*colour=*/false),
              testing::EndsWith(
                  "  read by thread (3, 4, 5) of block (1, 2) of kernel "
                  "\"scale(float*, int)\" on the null stream of device 1\n"));
  const Json json = JsonOf(finding);
  EXPECT_EQ(json["kernels"][0], "_Z5scalePfi");
  EXPECT_EQ(json["notes"][0]["kernel"]["ptx_line"], 0);
}

TEST(RenderTest, AHeadlineFollowsTheFieldsAndNotTheirWords) {
  EXPECT_EQ(Headline({.kind = Kind::kLeak, .summary = "on fire"}),
            "leak: on fire");
  EXPECT_EQ(
      Headline({.kind = Kind::kLeak, .subject = "near x", .summary = "y"}),
      "leak near x: y");
  EXPECT_THAT(Headline({.origin = {CallFromHere(), /*registered=*/true}}),
              HasSubstr(" (registered at "));
}

TEST(RenderTest, ColourComesOnlyFromTheRenderer) {
  const Finding finding = {.severity = Severity::kWarning,
                           .summary = "kernel \033[31m"};
  EXPECT_EQ(RenderText(finding, /*colour=*/false),
            "mgpu: warning: invalid-argument: kernel \\x1b[31m\n");
  EXPECT_THAT(RenderText(finding, /*colour=*/true),
              HasSubstr("\033[1;35mwarning:"));
}

TEST(RenderTest, JsonHasTheDocumentedFieldsAndKeepsUsersText) {
  const std::string line = RenderJson(
      {.kind = Kind::kKernelRace,
       .subject = "in \"k\"",
       .notes = {{"read", {.number = 9}, {"k.cu", 4, 30, &kPtxLines}}},
       .advice = "A\nB",
       .kernels = {"a\"\\\n", "\xFF"},
       .count = 3});
  EXPECT_THAT(line, Not(HasSubstr("\n")));
  EXPECT_EQ(nlohmann::json::parse(line), R"({
    "version": 1, "kind": "kernel-race", "severity": "error",
    "message": "kernel-race in \"k\"\n  read, k.cu:4\n  A\n  B\n  It occurred 3 times.",
    "notes": [{"text": "read", "call": 9, "kernel": {"file": "k.cu", "line": 4, "ptx_line": 30}}],
    "advice": "A\nB", "kernels": ["a\"\\\n", "\ufffd"], "count": 3})"_json);
}

}  // namespace
}  // namespace mgpu

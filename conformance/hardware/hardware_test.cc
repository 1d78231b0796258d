// On the simulator, every case must give what it gave on the GPU, and no false
// finding.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "conformance/hardware/cases.h"
#include "runtime/result.h"
#include "support/file.h"
#include "tools/diff/case.h"
#include "tools/diff/diff.h"
#include "tools/diff/recording.h"
#include "tools/process/environment.h"
#include "tools/process/files.h"
#include "tools/process/temporary_directory.h"

namespace mgpu::recorded {
namespace {

namespace diff = tools::diff;
using testing::ContainsRegex;

constexpr char kRecording[] = "conformance/hardware/h200.txt";

const diff::Suite& Cases() {
  static const diff::Suite suite =
      AllCases("conformance/hardware/kernels/builds");
  return suite;
}

// Compares `suite` with the recording, and returns the warnings. An error ends
// its case, which then differs.
std::string Warnings(const diff::Suite& suite, tools::Environment settings) {
  const auto scratch = tools::TemporaryDirectory::Create().value();
  const std::string report = scratch.File("findings.jsonl");
  EXPECT_TRUE(WriteFile(report, ""));
  settings.insert({{"MGPU_CHECK", "error"}, {"MGPU_REPORT", report}});
  const Result<int> status =
      DiffSuite(suite, {.sides = {"sim", std::string("@") + kRecording},
                        .library = tools::AbsolutePath("libmgpu.so"),
                        .settings = settings,
                        .all = true,
                        .jobs = 1});
  EXPECT_EQ(status.value_or(1), 0) << (status ? "" : status.error().message);
  return ReadFile(report).value();
}

// Checks the cases whose names match `pattern`.
void ExpectAgreement(const char* pattern, const tools::Environment& settings) {
  const testing::Matcher<std::string> wanted = ContainsRegex(pattern);
  const testing::Matcher<std::string> divides =
      ContainsRegex("^(div|rem)\\.[su][0-9]+$");
  diff::Suite quiet;
  for (const diff::NamedCase& named : Cases()) {
    if (!wanted.Matches(named.name)) continue;
    if (named.name.ends_with("last_block_sums")) {
      // Like NVIDIA's sample, it has a barrier in place of the reader's fence.
      EXPECT_THAT(Warnings({named}, settings),
                  testing::HasSubstr("no acquire"));
    } else if (named.name.ends_with("bulk_producer_consumer")) {
      // It refills a buffer that it has read, with no proxy fence.
      EXPECT_THAT(Warnings({named}, settings),
                  testing::HasSubstr("fence.proxy.async"));
    } else if (divides.Matches(named.name)) {
      // Some of its operands are zero.
      EXPECT_THAT(Warnings({named}, settings),
                  testing::HasSubstr("arithmetic"));
    } else {
      quiet.push_back(named);
    }
  }
  ASSERT_FALSE(quiet.empty());
  EXPECT_EQ(Warnings(quiet, settings), "");
}

TEST(Hardware, TheRecordingHasTheseCasesAndNoOthers) {
  auto recorded = diff::ReadRecording(kRecording, "--seed 0 --rows 1024");
  ASSERT_TRUE(recorded) << recorded.error().message;
  for (const diff::NamedCase& named : Cases()) {
    EXPECT_EQ(recorded->erase(named.name), 1U) << named.name;
  }
  for (const auto& [name, answer] : *recorded) {
    ADD_FAILURE() << name << " is recorded, but there is no such case";
  }
}

TEST(Hardware, EveryCaseAgrees) {
  ExpectAgreement(".", {{"MGPU_SCHEDULE", "eager"}});
}

TEST(Hardware, SingleInstructionsAgreeWithoutVectorCode) {
  ExpectAgreement("^[^/]*( |$)", {{"MGPU_SIMD", "portable"}});
}

TEST(Hardware, KernelsOfSeveralWarpsAgreeWhenShuffled) {
  ExpectAgreement("^(wgmma|matrix_move|.*_copy|cuda_.*)/",
                  {{"MGPU_SCHEDULE", "random"}});
}

}  // namespace
}  // namespace mgpu::recorded

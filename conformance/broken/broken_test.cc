// Proves that the suite can fail: it runs the real program on each broken
// runtime.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <iterator>
#include <ostream>
#include <string>
#include <vector>

#include "conformance/broken/bugs.h"
#include "tools/process/process.h"

namespace mgpu::conformance {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

struct Outcome {
  int status;
  std::string output;
};

Outcome RunSuite(const std::string& bug, const std::string& options) {
  const std::string variable =
      bug.empty() ? "" : std::string(kBugVariable) + "=" + bug;
  const std::string command =
      "env -i " + variable +
      " conformance/mgpu-conformance --hold=5 --devices=2"
      " --library=conformance/broken/libbroken.so " +
      options + " 2>&1";
  const auto outcome = tools::Run({{"sh", "-c", command}}).value();
  return {outcome.exit_code, outcome.out};
}

enum class Failure { kWrong, kHangs };

struct Case {
  std::string bug;
  std::string test;
  Failure failure;
};

void PrintTo(const Case& broken, std::ostream* out) { *out << broken.bug; }

class BrokenRuntime : public testing::TestWithParam<Case> {};

// A short timeout cannot catch a bug by chance: the same test passes without
// the bug, and a wrong result gets the full timeout and must not be a hang.
TEST_P(BrokenRuntime, IsCaughtByTheRuleThatItBreaks) {
  const auto& [bug, test, failure] = GetParam();
  const bool hangs = failure == Failure::kHangs;
  const auto [status, output] =
      RunSuite(bug, "--gtest_filter=" + test + (hangs ? " --timeout=200" : ""));
  const std::string rule = test.substr(0, test.find('.'));
  EXPECT_EQ(status, 1);
  EXPECT_THAT(output, HasSubstr("[  FAILED  ] " + test));
  EXPECT_THAT(output, ContainsRegex("\n" + rule + " [^\n]* 0/1 +FAIL\n"));
  if (hangs) {
    EXPECT_THAT(output, HasSubstr("Rule " + rule + ": the library hung"));
  } else {
    EXPECT_THAT(output, Not(HasSubstr(": the library ")));
  }
}

#define MGPU_CASE(bug, test, failure) Case{#bug, test, Failure::failure},
INSTANTIATE_TEST_SUITE_P(All, BrokenRuntime,
                         testing::ValuesIn(std::vector<Case>{
                             MGPU_BUGS(MGPU_CASE)}),
                         testing::PrintToStringParamName());

TEST(SoundRuntime, PassesWithOnlyTheCoreFunctions) {
  const auto [status, output] = RunSuite("", "");
  EXPECT_EQ(status, 0) << output;
  EXPECT_THAT(output, HasSubstr("skipped Memset16CountsElements: the library "
                                "has no mgpuMemset16\n"));
  EXPECT_THAT(output, HasSubstr("a copy to pageable memory: returns\n"));
}

TEST(Litmus, CatchesOrderingBugsAndNamesTheSeed) {
  for (const char* bug :
       {"FillsOvertakeKernels", "WaitDoesNothing", "RecordMissesWaits",
        "SecondRecordIsIgnored", "EventDestroyDropsWaits", "DestroyCancelsWork",
        "StreamDestroyCompletesEvents", "DownloadsRunDuringTheCall"}) {
    const auto [status, output] = RunSuite(bug, "--gtest_filter='Litmus.*'");
    EXPECT_EQ(status, 1) << bug;
    EXPECT_THAT(output, ContainsRegex("Step [0-9]+ .* --litmus-seed=[0-9]+:"))
        << bug;
  }
}

TEST(Harness, GoesOnAfterAHangAndWritesJUnit) {
  const std::string path = testing::TempDir() + "/junit.xml";
  const Outcome outcome = RunSuite(
      "NoCycleCheck",
      "--timeout=1000 --gtest_filter='E7.TheHost*:M3.*' --junit=" + path);
  EXPECT_THAT(outcome.output, HasSubstr("[       OK ] M3."));
  std::ifstream file(path);
  const std::string xml(std::istreambuf_iterator<char>(file), {});
  EXPECT_THAT(xml, HasSubstr(R"(<testsuites tests="2" failures="1")"));
  EXPECT_THAT(xml, HasSubstr("Rule E7: the library hung"));
}

TEST(Harness, ACrashFailsTheTests) {
  const auto [status, output] = RunSuite("NoSuchBug", "--gtest_filter='M3.*'");
  EXPECT_EQ(status, 1);
  EXPECT_THAT(output, HasSubstr("the library crashed (Aborted)"));
}

TEST(Harness, RefusesALibraryThatCannotBeTested) {
  EXPECT_THAT(RunSuite("", "--library=libm.so.6").output,
              HasSubstr("libm.so.6 does not export mgpuEventCreate"));
  const auto [status, output] = RunSuite("", "--backend=CUDA --kernels=Ptx");
  EXPECT_EQ(status, 1);
  EXPECT_THAT(output, HasSubstr("does not use mgpu's cuda backend"));
}

TEST(Harness, RefusesWrongOptions) {
  for (const char* options : {"--litmus=0", "--hold=1x", "--kernels=spirv",
                              "--frob", "stray", "--library=./absent.so",
                              "--gtest_filter=E9.Absent", "--gtest_flter=S1"}) {
    EXPECT_EQ(RunSuite("", options).status, 2) << options;
  }
}

}  // namespace
}  // namespace mgpu::conformance

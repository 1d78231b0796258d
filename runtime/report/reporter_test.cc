#include "runtime/report/reporter.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>

#include "support/file.h"
#include "support/text.h"

namespace mgpu {
namespace {

constexpr SiteUnit kLines = {"PTX line", "ptx_line"};

using ::testing::Each;
using ::testing::ExitedWithCode;
using ::testing::HasSubstr;

class ReporterTest : public testing::Test {
 protected:
  ReporterTest() { std::remove(options_.report.c_str()); }

  std::unique_ptr<Reporter> Create() {
    return Reporter::Create(options_, [this](const Finding&) { ++published_; })
        .value();
  }

  std::string Report() const { return ReadTextFile(options_.report).value(); }

  static Finding RaceBetween(uint32_t first_line, uint32_t second_line) {
    return {.kind = Kind::kRace,
            .subject = "on x",
            .notes = {{.in_kernel = {.site = first_line, .unit = &kLines}},
                      {.in_kernel = {.site = second_line, .unit = &kLines}}},
            .kernels = {"scale"}};
  }

  Options options_ = {.report = testing::TempDir() + "the report.jsonl"};
  int published_ = 0;
};

TEST_F(ReporterTest, OneBugIsPrintedOnceAndCountedAtExit) {
  const auto reporter = Create();
  reporter->Report(RaceBetween(1, 2));
  reporter->Report(RaceBetween(2, 1));
  reporter->Report(RaceBetween(1, 2));
  reporter->Report(RaceBetween(1, 3));
  EXPECT_EQ(published_, 2);
  EXPECT_EQ(Lines(Report()).size(), 2);
  testing::internal::CaptureStderr();
  reporter->PrintRepeats();
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "mgpu: note: 3 times in all: race on x\n");
}

TEST_F(ReporterTest, ErrorsOfOneCallDifferByTheirWordsAndNotTheirNumbers) {
  const auto reporter = Create();
  for (const int i : {1, 22}) {
    reporter->Report(FindingOf(Fail(Kind::kInvalidHandle, "{} at {:#x} is gone",
                                    Format("stream #{}", i), i)
                                   .value()));
    reporter->Report(FindingOf(Fail(Kind::kInvalidHandle, "no kernel {}",
                                    QuotedSymbol(Format("k{}", i)))
                                   .value()));
  }
  EXPECT_EQ(published_, 3);
}

TEST(FindingOfTest, KeepsAnErrorsFieldsAfterTheCallThatFailed) {
  const CallScope scope("mgpuMemFree", nullptr);
  const Finding finding = FindingOf(Fail(Kind::kUseAfterFree, "gone")
                                        .WithNote({"freed", {.number = 2}})
                                        .WithOrigin({{.number = 1}})
                                        .WithAdvice("Wait.")
                                        .value());
  EXPECT_EQ(finding.summary, "gone");
  EXPECT_EQ(finding.advice, "Wait.");
  EXPECT_EQ(finding.origin.call.number, 1);
  ASSERT_EQ(finding.notes.size(), 2);
  EXPECT_STREQ(finding.notes[0].call.function, "mgpuMemFree");
  EXPECT_EQ(finding.notes[1].call.number, 2);
}

TEST_F(ReporterTest, AnErrorFlushesOutputAndExitsWhenChecksAreErrors) {
  options_.check = CheckMode::kError;
  const std::string output = testing::TempDir() + "output";
  const auto reporter = Create();
  reporter->Report({.kind = Kind::kLeak, .severity = Severity::kWarning});
  EXPECT_EXIT(
      {
        std::fputs("buffered", std::fopen(output.c_str(), "w"));
        reporter->Report(RaceBetween(1, 2));
      },
      ExitedWithCode(66), "mgpu: error: race on x");
  EXPECT_EQ(ReadTextFile(output).value(), "buffered");
  EXPECT_THAT(Report(), HasSubstr(R"("kind":"race")"));
}

TEST_F(ReporterTest, StrictMakesErrorsOfWarningsAboutUndefinedBehaviour) {
  const Finding warning = {.kind = Kind::kRace, .severity = Severity::kWarning};
  const auto lenient = Create();
  lenient->Report(warning);
  EXPECT_FALSE(lenient->FailsTheProcess());
  options_.profile = Profile::kStrict;
  const auto strict = Create();
  for (const Kind kind :
       {Kind::kLeak, Kind::kUnfinishedKernel, Kind::kUnrecordedEvent}) {
    strict->Report({.kind = kind, .severity = Severity::kWarning});
  }
  EXPECT_FALSE(strict->FailsTheProcess());
  strict->Report(warning);
  EXPECT_TRUE(strict->FailsTheProcess());
}

TEST_F(ReporterTest, SomeKindsExitEvenWithChecksOff) {
  options_.check = CheckMode::kOff;
  const auto reporter = Create();
  reporter->Report(
      {.kind = Kind::kUnrecordedEvent, .severity = Severity::kWarning});
  EXPECT_EQ(published_, 0);
  EXPECT_EXIT(reporter->Report({.kind = Kind::kDeadlock}), ExitedWithCode(66),
              "deadlock");
  EXPECT_EXIT(reporter->Report({.kind = Kind::kDeviceMemoryAccess}),
              ExitedWithCode(66), "device-memory-access");
  EXPECT_EXIT(reporter->Report({.kind = Kind::kUnsupported}),
              ExitedWithCode(69), "unsupported");
}

TEST_F(ReporterTest, ASuppressedErrorIsNeitherShownNorFatal) {
  options_.check = CheckMode::kError;
  options_.suppressions = testing::TempDir() + "old 'bugs'.txt";
  std::ofstream(options_.suppressions) << "\xEF\xBB\xBFrace:scale";
  Create()->Report(RaceBetween(1, 2));
  EXPECT_EQ(published_, 0);
  EXPECT_EQ(Report(), "");
}

TEST_F(ReporterTest, BadFilesAreRefusedAtTheStart) {
  EXPECT_THAT(
      Reporter::Create({.report = "/no/such/dir"}, {}).error().message,
      HasSubstr("cannot write the report \"/no/such/dir\": No such file"));
  EXPECT_THAT(Reporter::Create({.suppressions = "/"}, {}).error().message,
              HasSubstr("cannot read \"/\": Is a directory"));
}

TEST_F(ReporterTest, AFullDiskIsToldOnceAndFindingsAreStillPrinted) {
  options_.report = "/dev/full";
  const auto reporter = Create();
  testing::internal::CaptureStderr();
  reporter->Report(RaceBetween(1, 2));
  reporter->Report(RaceBetween(1, 3));
  const std::string said = testing::internal::GetCapturedStderr();
  EXPECT_THAT(said, HasSubstr("PTX line 3"));
  EXPECT_THAT(said, HasSubstr("No space left"));
  EXPECT_EQ(said.find("No space left"), said.rfind("No space left"));
}

TEST_F(ReporterTest, ALineThatDoesNotFitIsLeftOutWhole) {
  const ReportFile file = ReportFile::Open(options_.report).value();
  const auto append_past_the_limit = [&] {
    constexpr rlimit kTenBytes = {10, 10};
    setrlimit(RLIMIT_FSIZE, &kTenBytes);
    _exit(file.AppendLine("first") && !file.AppendLine("second") ? 0 : 1);
  };
  EXPECT_EXIT(append_past_the_limit(), ExitedWithCode(0), "");
  EXPECT_EQ(Report(), "first\n");
}

TEST_F(ReporterTest, ProcessesThatShareAReportLoseNoLine) {
  constexpr int kProcesses = 8;
  constexpr int kLines = 40;
  const std::string line(10'000, 'x');
  for (int process = 0; process < kProcesses; ++process) {
    if (fork() != 0) continue;
    const ReportFile file = ReportFile::Open(options_.report).value();
    for (int i = 0; i < kLines; ++i) file.AppendLine(line);
    _exit(0);
  }
  while (wait(nullptr) > 0) {
  }
  const std::string report = Report();
  EXPECT_EQ(Lines(report).size(), kProcesses * kLines);
  EXPECT_THAT(Lines(report), Each(std::string_view(line)));
}

}  // namespace
}  // namespace mgpu

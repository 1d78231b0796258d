// No flag or variable that names an output damages another file.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/descriptor.h"
#include "support/file.h"
#include "support/format.h"
#include "tests/command/command_fixture.h"
#include "tools/process/files.h"

namespace mgpu::tools {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using Outputs = CommandTest;
using Words = std::vector<std::string>;

constexpr char kConformance[] = "conformance/mgpu-conformance";

Words Diff(const Words& more) {
  Words words = {kMgpu, "diff", "--only=cvt.pack", "--rows=32", "sim"};
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

// Each way to write `file`, with the name that a refusal gives.
std::vector<std::pair<std::string, Words>> Writers(const std::string& file) {
  std::vector<std::pair<std::string, Words>> writers = {
      {"--record", Diff({"sim", "--record", file})},
      {"--junit",
       {kConformance, "--backend=sim", "--gtest_filter=M3.*", "--junit", file}},
      {"--gtest_output",
       {kConformance, "--backend=sim", "--gtest_filter=M3.*",
        "--gtest_output=json:" + file}}};
  for (const char* flag : {"--html", "--trace", "--report", "--schedule-log"}) {
    writers.push_back(
        {flag,
         {kMgpu, "run", "--check=warn", flag, file, "--", kMisuse, "handle"}});
  }
  for (const std::string name :
       {"MGPU_TRACE", "MGPU_REPORT", "MGPU_SCHEDULE_LOG"}) {
    writers.push_back({name,
                       {"env", "MGPU_BACKEND=sim", "MGPU_CHECK=warn",
                        Format("{}={}", name, file), kMisuse, "handle"}});
  }
  return writers;
}

TEST_F(Outputs, NoneTouchesAFileOfAnotherKind) {
  for (const char* text : {"func.func @main() { return }\n",
                           R"({"version":1,"name":"mine"})", "<html>mine"}) {
    const std::string file = Save("mine", text);
    for (const auto& [name, command] : Writers(file)) {
      EXPECT_THAT(Execute(command),
                  Exits(2, name + " would damage", file, "exists and is not"));
      EXPECT_EQ(ReadFile(file).value(), text) << name;
    }
  }
}

TEST_F(Outputs, EachTakesItsOwnFileWholeOrCutShort) {
  for (const auto& [name, command] : Writers(Scratch("own"))) {
    SCOPED_TRACE(name);
    const std::string file = Save("own", "");
    EXPECT_THAT(Execute(command), Exits(0));
    EXPECT_THAT(Execute(command), Exits(0));
    ASSERT_EQ(truncate(file.c_str(), 7), 0);
    EXPECT_THAT(Execute(command), Exits(0));
    EXPECT_GT(ReadFile(file).value().size(), 7);
  }
}

TEST_F(Outputs, EachTakesAPipe) {
  for (const auto& [name, command] : Writers("/dev/stdout")) {
    const Outcome outcome = Execute(command);
    EXPECT_THAT(outcome, Exits(0)) << name;
    EXPECT_THAT(outcome.out, Not("")) << name;
    EXPECT_THAT(outcome.err, Not(HasSubstr("cannot"))) << name;
  }
  EXPECT_THAT(Mgpu({"run", "--trace=/dev/stdout", "--", kMisuse, "sound"}),
              Prints(AllOf(StartsWith(R"({"version":)"), EndsWith("]}\n"))));
}

TEST_F(Outputs, ANamedPipeHasAWriterUntilTheRunEnds) {
  const std::string pipe = Scratch("pipe");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const Descriptor reader(
      open(pipe.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  // With no writer, the read would succeed, and give the end of the file.
  EXPECT_THAT(Mgpu({"run", "--report", pipe, "--", "sh", "-c",
                    "! dd iflag=nonblock if=$0 2>/dev/null", pipe}),
              Prints(""));
}

TEST_F(Outputs, NoneIsAnInputThoughThatIsEmpty) {
  const std::string file = Save("empty", "");
  const std::string link = Scratch("link");
  ASSERT_TRUE(MakeSymlink(file, link));
  for (const auto& [role, command] : std::vector<std::pair<std::string, Words>>{
           {"the source", {kMgpu, "run", "--html", link, file}},
           {"the program", {kMgpu, "explore", "--report", link, "--", file}},
           {"the argument", {kMgpu, "run", "--trace", link, "--", "cat", file}},
           {"--shared-lib",
            {kMgpu, "run", "--html", link, "--shared-lib", file, kSaxpy}},
           {"--suppressions",
            {kMgpu, "info", "--report", link, "--suppressions", file}},
           {"--expect-output",
            {kMgpu, "test", "--trace", link, "--expect-output", file, kSaxpy}},
           {"the side", Diff({"@" + file, "--record", link})},
           {"--ptx", Diff({"sim", "--ptx", file, "--record", link})},
           {"--arg", Diff({"sim", "--arg=u8[]=@" + file, "--record", link})},
           {"--library", {kConformance, "--library", file, "--junit", link}},
           {"MGPU_SUPPRESSIONS",
            {"env", "MGPU_SUPPRESSIONS=" + file, "MGPU_TRACE=" + link, kMisuse,
             "sound"}}}) {
    EXPECT_THAT(Execute(command), Exits(2, link, "is an input: " + role));
  }
  EXPECT_EQ(ReadFile(file).value(), "");
}

TEST_F(Outputs, NoneIsAnotherOutput) {
  EXPECT_THAT(Mgpu({"run", "--html", Scratch("out"), kSaxpy},
                   {{"MGPU_TRACE", Scratch("./out")}}),
              Exits(2, "MGPU_TRACE would damage", "output of --html"));
  EXPECT_THAT(ListDirectory(Scratch("")), ElementsAre());
}

TEST_F(Outputs, ATraceIsCheckedUnderItsProcesssNumber) {
  EXPECT_THAT(Execute({"sh", "-c", R"(echo mine >"$1$$"; exec $0 sound)",
                       kMisuse, Scratch("t")},
                      {{"MGPU_TRACE", Scratch("t%p")}}),
              Exits(2, "exists and is not a trace"));
}

TEST_F(Outputs, KeepReplacesOnlyWhatItKept) {
  const Words keep = {"run", "--keep", Scratch("k"), kSaxpy};
  ASSERT_THAT(Mgpu(keep), Exits(0));
  ASSERT_EQ(truncate(Scratch("k/saxpy.o").c_str(), 100), 0);
  ASSERT_THAT(Mgpu(keep), Exits(0));
  const std::vector<std::string> kept = ListDirectory(Scratch("k"));
  ASSERT_EQ(kept.size(), 5);
  for (const std::string& name : kept) {
    const std::string mine =
        name.ends_with('o') ? ReadFile(kMisuse).value() : "#map = mine\n";
    const std::string file = Save("k/" + name, mine);
    EXPECT_THAT(Mgpu(keep), Exits(2, "--keep would damage", file));
    EXPECT_TRUE(ReadFile(file).value() == mine) << name;
    Save("k/" + name, "");
  }
}

TEST_F(Outputs, KeepKnowsTheFilesOfAProgramWithoutKernels) {
  const std::string file = Save("a.mlir", "func.func @main() { return }");
  EXPECT_THAT(Mgpu({"run", "--keep", Scratch(""), file}), Prints(""));
  EXPECT_THAT(Mgpu({"run", "--keep", Scratch(""), file}), Prints(""));
}

TEST_F(Outputs, AStoredReportGrowsAndAStoredTraceIsReplaced) {
  const std::string old =
      ReadFile("tests/command/testdata/report_version1.jsonl").value();
  const std::string report = Save("report", old);
  const std::string trace =
      Save("trace", ReadFile("tools/timeline/testdata/version1.json").value());
  EXPECT_THAT(Mgpu({"run", "--report", report, "--trace", trace, "--", kMisuse,
                    "handle"}),
              Exits(66));
  EXPECT_THAT(ReadFile(report).value(),
              AllOf(StartsWith(old), HasSubstr("invalid-handle")));
  EXPECT_THAT(ReadFile(trace).value(), HasSubstr("invalid-handle"));
}

TEST_F(Outputs, ThePageShowsTheErrorWhereverTheTraceGoes) {
  for (const std::string& trace : Words{"/dev/null", Scratch("trace")}) {
    EXPECT_THAT(Mgpu({"run", "--html", Scratch("page"), "--trace", trace, "--",
                      "sh", "-c", "$0 handle; $0 sound", kMisuse}),
                Exits(66));
    EXPECT_THAT(ReadFile(Scratch("page")).value(), HasSubstr("invalid-handle"));
  }
  EXPECT_THAT(ReadFile(Scratch("trace")).value(), HasSubstr("invalid-handle"));
  EXPECT_THAT(ListDirectory(Scratch("")),
              ElementsAre("page", "trace", StartsWith("trace.")));
}

TEST_F(Outputs, ARecordingThatCannotBeWrittenIsRefusedBeforeAKernelRuns) {
  const Outcome outcome =
      Execute(Diff({"sim", "--log", "--record", Scratch("absent/r")}));
  EXPECT_THAT(outcome, Exits(2, "absent/r", "No such file"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("mgpuLaunchKernel")));
}

}  // namespace
}  // namespace mgpu::tools

#include "tools/process/process.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

#include "support/file.h"
#include "tools/process/failure.h"
#include "tools/process/files.h"
#include "tools/process/shell.h"
#include "tools/process/temporary_directory.h"

namespace mgpu::tools {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Outcome Shell(const std::string& script, const RunOptions& options = {}) {
  return Run({{"sh", "-c", script}, {{"GREETING", "hello"}}}, options).value();
}

TEST(Process, CapturesStreamsAndExitCode) {
  const Outcome outcome =
      Shell("cat; echo $GREETING >&2; exit 3", {.input = "in"});
  EXPECT_EQ(outcome.out, "in");
  EXPECT_EQ(outcome.err, "hello\n");
  EXPECT_EQ(outcome.Describe(), "exited with 3");
}

TEST(Process, PassesMoreThanAPipeHolds) {
  const std::string input(3 << 20, 'x');
  EXPECT_EQ(Shell("cat", {.input = input}).out.size(), input.size());
}

TEST(Process, NamesTheSignal) {
  const Outcome outcome = Shell("kill -SEGV $$");
  EXPECT_EQ(outcome.exit_code, 128 + SIGSEGV);
  EXPECT_THAT(outcome.Describe(), HasSubstr("SIGSEGV"));
}

TEST(Process, StopsAtTheTimeoutOrOnRequest) {
  const std::string spin = "while :; do :; done";
  const Outcome late = Shell(spin, {.timeout = std::chrono::milliseconds(1)});
  EXPECT_TRUE(late.timed_out);
  EXPECT_EQ(late.signal, SIGTERM);
  EXPECT_EQ(Shell(spin, {.keep_running = [] { return false; }}).signal,
            SIGKILL);
}

TEST(Process, SaysWhyAProgramCannotStart) {
  EXPECT_THAT(tools::Run({{"no-such-program"}}).error().message,
              HasSubstr("not on PATH"));
  const Error error = tools::Run({{"/dev/null"}}).error();
  EXPECT_EQ(error.kind, kWrongUsage);
  EXPECT_THAT(error.message, HasSubstr("Permission denied"));
}

TEST(Shell, QuotedWordsSurviveARealShellAndOurOwnReader) {
  const std::vector<std::string> words = {"a b", "it's", "", "$x\"\\", "ü*"};
  EXPECT_EQ(Shell("printf '[%s]' " + ShellLine(words)).out,
            "[a b][it's][][$x\"\\][ü*]");
  EXPECT_EQ(ShellWords(ShellLine(words)).value(), words);
}

TEST(Shell, SplitsPassOptions) {
  EXPECT_THAT(ShellWords(R"( -a="x=1 y=\"2\""  -b\ c)").value(),
              ElementsAre("-a=x=1 y=\"2\"", "-b c"));
  EXPECT_FALSE(ShellWords("-a='x"));
}

TEST(Files, TemporaryDirectoryTakesItsContentsAlong) {
  std::string file;
  {
    const TemporaryDirectory directory = TemporaryDirectory::Create().value();
    file = directory.File("a/b");
    ASSERT_TRUE(MakeDirectory(DirectoryOf(file)));
    ASSERT_TRUE(WriteFile(file, "onetwo"));
    EXPECT_EQ(ReadFile(file, 2).value(), "etwo");
  }
  EXPECT_THAT(ReadFile(file).error().message, HasSubstr("No such file"));
}

}  // namespace
}  // namespace mgpu::tools

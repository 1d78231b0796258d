#include "runtime/report/output_file.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "support/file.h"

namespace mgpu {
namespace {

using ::testing::HasSubstr;

constexpr FileKind kList = {"a list", "list of things:"};

class OutputFileTest : public testing::Test {
 protected:
  void SetUp() override {
    std::string directory = testing::TempDir() + "outputsXXXXXX";
    ASSERT_NE(mkdtemp(directory.data()), nullptr);
    ASSERT_EQ(chdir(directory.c_str()), 0);
  }

  static std::string Refusal(const RunFiles& files) {
    const Status status = CheckOutputs(files);
    return status ? "" : status.error().message;
  }

  static std::string RefusalOver(std::string_view bytes,
                                 const FileKind& kind = kList) {
    EXPECT_TRUE(WriteFile("old", bytes));
    return Refusal({.outputs = {{"--list", "old", kind}}});
  }
};

TEST_F(OutputFileTest, AnInputIsRefusedUnderEachOfItsNames) {
  ASSERT_TRUE(WriteFile("in", ""));
  ASSERT_EQ(symlink("in", "soft"), 0);
  ASSERT_EQ(link("in", "hard"), 0);
  ASSERT_EQ(symlink(".", "here"), 0);
  for (const char* name :
       {"in", "./in", "soft", "hard", "here/soft", "not-yet/../hard"}) {
    EXPECT_EQ(Refusal({{{"the source", "in"}}, {{"--list", name, kList}}}),
              Format(R"(--list would damage "{}", which is an input: the )"
                     R"(source "in")",
                     name));
  }
  EXPECT_EQ(Refusal({{{"the source", "in"}}, {{"--list", "out", kList}}}), "");
}

TEST_F(OutputFileTest, TwoOutputsMayNotShareAFileThatIsYetToBeMade) {
  ASSERT_EQ(symlink("new", "dangling"), 0);
  ASSERT_EQ(symlink("dangling", "twice"), 0);
  ASSERT_EQ(symlink(".", "here"), 0);
  for (const char* name : {"new", "./new", "dangling", "here/twice"}) {
    EXPECT_THAT(
        Refusal({.outputs = {{"--a", "new", kList}, {"--b", name, kList}}}),
        HasSubstr("is also the output of --b"))
        << name;
  }
  EXPECT_NE(access("new", F_OK), 0);
}

TEST_F(OutputFileTest, ALoopOfLinksIsLeftToTheWriter) {
  ASSERT_EQ(symlink("loop", "loop"), 0);
  EXPECT_EQ(Refusal({.outputs = {{"--list", "loop", kList}}}), "");
  EXPECT_THAT(WriteOutput("loop", "").error().message, HasSubstr("links"));
}

TEST_F(OutputFileTest, OnlyAFileOfItsKindIsReplaced) {
  for (const char* own : {"", "\n", "list o", "list of things: a, b",
                          "\xEF\xBB\xBFlist\r\n  of things:"}) {
    EXPECT_EQ(RefusalOver(own), "") << own;
  }
  for (const std::string& other :
       {std::string("list of names:"), std::string(1, '\0'),
        std::string(5000, '\n') + "notes"}) {
    EXPECT_THAT(RefusalOver(other), HasSubstr("exists and is not a list"));
  }
}

TEST_F(OutputFileTest, AKindMayLookAtTheWholeFile) {
  constexpr FileKind kSigned = {
      "signed", "", [](std::string_view all) { return all.ends_with("me"); }};
  EXPECT_EQ(RefusalOver("", kSigned), "");
  EXPECT_EQ(RefusalOver(std::string(5000, 'x') + "me", kSigned), "");
  EXPECT_NE(RefusalOver("you", kSigned), "");
}

TEST_F(OutputFileTest, StreamsMayBeShared) {
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  for (const char* name : {"/dev/null", "/dev/stdout", "pipe"}) {
    EXPECT_EQ(Refusal({{{"the source", "/dev/null"}},
                       {{"--a", name, kList}, {"--b", name, kList}}}),
              "");
  }
}

TEST_F(OutputFileTest, TheFileBehindStandardOutputIsAddedTo) {
  const auto write_between = [] {
    dup2(open("log", O_WRONLY | O_CREAT, 0600), STDOUT_FILENO);
    WriteAll(STDOUT_FILENO, "before ");
    const bool written =
        CheckOutputs({.outputs = {{"--list", "/dev/stdout", kList}}}) &&
        WriteOutput("/dev/stdout", "list");
    WriteAll(STDOUT_FILENO, " after");
    _exit(written ? 0 : 1);
  };
  EXPECT_EXIT(write_between(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(ReadFile("log").value(), "before list after");
}

}  // namespace
}  // namespace mgpu

// `mgpu run -- PROGRAM`.

#include <csignal>

#include "support/file.h"
#include "support/format.h"
#include "support/text.h"
#include "tests/command/command_fixture.h"

namespace mgpu::tools {
namespace {

using ::testing::HasSubstr;
using ::testing::SizeIs;
using RunProgram = CommandTest;

TEST_F(RunProgram, BadInputNamesItsCause) {
  const auto misuse = [&](const char* how) {
    return Mgpu({"run", "--", kMisuse, how});
  };
  EXPECT_THAT(misuse("none"), Prints(""));
  EXPECT_THAT(misuse("ptx"), Exits(66, "invalid-argument", "line 4"));
  EXPECT_THAT(misuse("fatbin"), Exits(66, "invalid-argument", "fatbin"));
  EXPECT_THAT(misuse("handle"), Exits(66, "invalid-handle", "stream"));
  EXPECT_THAT(misuse("launch"), Exits(66, "invalid-argument", "2048"));
  EXPECT_THAT(misuse("pointer"), Exits(66, "0x1230", "\"store\""));
  EXPECT_THAT(misuse("texture"), Exits(69, "unsupported", "tex"));
}

TEST_F(RunProgram, PassesOnArgumentsInputAndTheExitCode) {
  const Outcome outcome = Execute(
      {kMgpu, "run", "--", "sh", "-c", "cat; echo \"$1\"; exit 5", "", "--a b"},
      {}, {.input = "in\n"});
  EXPECT_THAT(outcome, Exits(5));
  EXPECT_EQ(outcome.out + outcome.err, "in\n--a b\n");
  EXPECT_THAT(Mgpu({"run", "--", "absent"}), Exits(2, "\"absent\"", "PATH"));
  EXPECT_THAT(Mgpu({"run", "--", "sh", "-c", "kill -SEGV $$"}),
              Exits(139, "SIGSEGV"));
}

TEST_F(RunProgram, ReplacesUpstreamsRuntimeWhetherLinkedOrOpened) {
  const std::string user = "tests/command/upstream_user";
  const std::string library = "tests/command/libmlir_cuda_runtime.so.22.1";
  EXPECT_THAT(Execute({user, library}), Prints("upstream upstream\n"));
  EXPECT_THAT(Mgpu({"run", "--", user, library}), Prints("sim sim\n"));
  EXPECT_THAT(Mgpu({"run", "--", "env", "-u", "LD_AUDIT", user, library}),
              Prints("sim sim\n"));
}

TEST_F(RunProgram, StaysInAProgramThatGetsAnEnvironmentOfItsOwn) {
  const std::string user = "tests/command/upstream_user";
  const std::string library = "tests/command/libmlir_cuda_runtime.so.22.1";
  EXPECT_THAT(Mgpu({"run", "--", "env", "-i", user, library}),
              Prints("sim sim\n"));
  for (const char* start : {"os.execve(a[0], a, e)", "subprocess.run(a, env=e)",
                            "os.waitpid(os.posix_spawn(a[0], a, e), 0)",
                            "os.waitpid(os.posix_spawnp(a[0], a, e), 0)"}) {
    const std::string script = Format(
        "import os, subprocess, sys; a = sys.argv[1:]; "
        "e = dict(LD_PRELOAD='libm.so.6'); {}",
        start);
    EXPECT_THAT(Mgpu({"run", "--", "python3", "-c", script, user, library}),
                Prints("sim sim\n"))
        << start;
  }
}

TEST_F(RunProgram, FailsOnAFindingThatAHarnessHides) {
  const std::string report = Save("report", R"({"version":1,"kind":"cut sh)");
  const std::string hide = Format("{} handle 2>/dev/null; true", kMisuse);
  EXPECT_THAT(Mgpu({"run", "--report", report, "--", "sh", "-c", hide}),
              Exits(66, "invalid-handle", "\"sh\" exited with 0"));
  EXPECT_THAT(Lines(ReadFile(report).value()), SizeIs(2));
  EXPECT_THAT(Mgpu({"run", "--check=report", "--", "sh", "-c", hide}),
              Exits(66));
  // Findings that others left in the report are not this run's.
  EXPECT_THAT(Mgpu({"run", "--report", report, "--", "true"}), Prints(""));
}

TEST_F(RunProgram, TheTimelineIsThatOfTheProcessWithAnError) {
  EXPECT_THAT(Mgpu({"run", "--html", Scratch("page"), "--", "sh", "-c",
                    "$0 handle; $0 sound", kMisuse}),
              Exits(66));
  EXPECT_THAT(ReadFile(Scratch("page")).value(), HasSubstr("invalid-handle"));
}

TEST_F(RunProgram, SuppressionsFromAPipeServeEveryProcess) {
  EXPECT_THAT(
      Execute(
          {"sh", "-c",
           R"(echo '*:*' | $0 run --suppressions /dev/stdin -- sh -c "$1 handle; $1 handle")",
           kMgpu, kMisuse}),
      Prints(""));
}

TEST_F(RunProgram, WorksWhereChildrenAreIgnored) {
  EXPECT_THAT(Execute({"env", "--ignore-signal=CHLD", kMgpu, "run", "--", "sh",
                       "-c", "exit 5"}),
              Exits(5));
}

TEST_F(RunProgram, TheSymbolizerKeepsNoPipeOfTheProgramsOpen) {
  EXPECT_THAT(Mgpu({"run", "--check=warn", "--", kMisuse, "pipe"}),
              Exits(0, "invalid-handle"));
}

TEST_F(RunProgram, GdbGoesOnFromAFaultToItsFinding) {
  EXPECT_THAT(Execute({kMgpu, "run", "--gdb", "--", kMisuse, "touch"},
                      {{"DEBUGINFOD_URLS", ""}}, {.input = "continue\n"})
                  .out,
              HasSubstr("Breakpoint 1, "));
}

TEST_F(RunProgram, CleansUpAndDiesOfAnInterrupt) {
  // The program signals mgpu alone, which must hand the signal on.
  const Outcome outcome = Mgpu(
      {"run", "--", "sh", "-c", "kill -TERM $PPID; exec tail -f /dev/null"});
  EXPECT_EQ(outcome.signal, SIGTERM);
  EXPECT_EQ(outcome.err, "");
}

TEST_F(RunProgram, ALitSuiteFailsOnItsRaceAlone) {
  const auto lit = [&](const char* check) {
    return Mgpu({"run", "--stand-ins", check, "--", "lit-22",
                 "--param=output=" + Scratch("lit"), "examples/lit"});
  };
  const Outcome checked = lit("--check=error");
  EXPECT_THAT(checked, Exits(66, "error: race on bytes [0, 4)"));
  EXPECT_THAT(checked.out, HasSubstr("PASS: example :: fill.mlir"));
  EXPECT_THAT(checked.out, HasSubstr("FAIL: example :: race.mlir"));
  EXPECT_THAT(lit("--check=off"), Exits(0));
}

}  // namespace
}  // namespace mgpu::tools

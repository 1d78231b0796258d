// Explores programs that run in this process, on a simulator of their own.

#include "tools/explore/explore.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "runtime/testing/collecting_sink.h"
#include "sim/api/simulator.h"
#include "tools/process/environment.h"
#include "tools/process/files.h"
#include "tools/process/temporary_directory.h"

namespace mgpu::tools {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// Host-shared words, and streams that fill them.
struct Machine {
  void Fill(int stream, int word, uint32_t value) const {
    EXPECT_TRUE(gpu.Fill(words + word, value, 4, 1, streams[stream]));
  }
  void Synchronize(int stream) const {
    EXPECT_TRUE(gpu.SynchronizeStream(streams[stream]));
  }

  Backend& gpu;
  uint32_t* words = static_cast<uint32_t*>(*gpu.Allocate(64, true, nullptr));
  std::array<MgpuStream, 2> streams = {*gpu.CreateStream(),
                                       *gpu.CreateStream()};
};

class FakeProgram final : public Program {
 public:
  using Body = std::function<void(const Machine&, ProgramRun&)>;
  explicit FakeProgram(Body body) : body_(std::move(body)) {}

  Result<ProgramRun> Run(const Environment& settings,
                         const RunOptions& /*options*/) const override {
    const Options options{.idle_ms = 3'600'000,
                          .replay = settings.at("MGPU_REPLAY"),
                          .schedule_log = settings.at("MGPU_SCHEDULE_LOG")};
    CollectingSink findings;
    MGPU_ASSIGN_OR_RETURN(const auto gpu,
                          sim::CreateSimulator({options, findings}));
    ProgramRun run;
    body_(Machine{*gpu}, run);
    gpu->Finish();
    const std::lock_guard lock(mutex_);
    tokens.insert(options.replay);
    return run;
  }

  std::vector<std::string> CommandLine(
      const Environment& settings) const override {
    return {"mgpu", "run", "--replay", settings.at("MGPU_REPLAY"),
            "my file.mlir"};
  }

  mutable std::multiset<std::string> tokens;

 private:
  const Body body_;
  mutable std::mutex mutex_;
};

// "CODE: what was printed".
std::string Explored(const Program& program, ExploreOptions options = {}) {
  char* text = nullptr;
  size_t size = 0;
  options.out = open_memstream(&text, &size);
  const Result<int> code = Explore(program, options);
  std::fclose(options.out);
  const std::string printed =
      code ? Format("{}: {}", *code, text) : code.error().message;
  std::free(text);
  return printed;
}

// Queues three fills, and reads the second before it waits.
uint32_t EarlyRead(const Machine& machine) {
  for (int word = 0; word < 3; ++word) machine.Fill(0, word, 7);
  const uint32_t early = machine.words[1];
  machine.Synchronize(0);
  return early;
}

TEST(ExploreTest, NamesTheOperationThatWasReadEarlyAndReplaysIt) {
  const FakeProgram program([](const Machine& machine, ProgramRun& run) {
    run.outcome.out = Format("first\n{}\n", EarlyRead(machine));
  });
  const std::string verdict = Explored(program);
  EXPECT_THAT(
      verdict,
      AllOf(HasSubstr("66: mgpu explore: the output changes when the fill"),
            HasSubstr("line 2 of standard output\n    eager: 7\n    here:  0"),
            HasSubstr("mgpu explore --replay v1:2 'my file.mlir'")));
  EXPECT_EQ(Explored(program, {.replay = "v1:2"}), verdict);
  EXPECT_THAT(Explored(program, {.replay = "v1:3"}), HasSubstr("0: "));
}

TEST(ExploreTest, ATimeThatChangesOnlyInALaterRunIsNoFailure) {
  // It changes for good, as a date does, or once, as a duration may.
  for (const int last_slow_run : {1000, 3}) {
    int runs = 0;
    const FakeProgram program([&](const Machine& machine, ProgramRun& run) {
      EarlyRead(machine);
      ++runs;
      run.outcome.out = runs >= 3 && runs <= last_slow_run ? "2 ms" : "1 ms";
    });
    EXPECT_THAT(Explored(program, {.jobs = 1}),
                AllOf(HasSubstr("0: "), HasSubstr("1 printed number that")));
  }
}

TEST(ExploreTest, AnEarlyReadOfGarbageThatVariesIsAFailure) {
  int garbage = 100;
  const FakeProgram program([&](const Machine& machine, ProgramRun& run) {
    run.outcome.out = Format("{}", EarlyRead(machine) == 7 ? 7 : ++garbage);
  });
  EXPECT_THAT(Explored(program, {.jobs = 1}), HasSubstr("66: "));
}

TEST(ExploreTest, FailsOnEachSymptom) {
  const auto explored = [](const ProgramRun& bad) {
    return Explored(FakeProgram([&](const Machine& machine, ProgramRun& run) {
                      if (EarlyRead(machine) == 0) run = bad;
                    }),
                    {.timeout_seconds = 5});
  };
  EXPECT_THAT(explored({{.exit_code = 139, .signal = SIGSEGV}}),
              HasSubstr("66: mgpu explore: the program crashes when"));
  EXPECT_THAT(explored({{.exit_code = 3, .err = "wrong sum\n"}}),
              AllOf(HasSubstr("exits with 3"), HasSubstr("wrong sum")));
  EXPECT_THAT(explored({{.exit_code = 137, .timed_out = true}}),
              AllOf(HasSubstr("hangs"), HasSubstr("explore --timeout=5 ")));
  EXPECT_THAT(explored({{.err = "oops"}}), HasSubstr("standard error"));
  EXPECT_THAT(explored({{}, {{"race", true, "on bytes"}}}),
              HasSubstr("66: mgpu explore: the checker reports \"race\""));
  EXPECT_THAT(explored({{}, {{"unsupported", true, "tex"}}}),
              HasSubstr("69: "));
  EXPECT_THAT(explored({{}, {{"leak", false, "of stream"}}}), HasSubstr("0: "));
}

// What the host sees after each call, and who wrote the common word last.
std::string Interleaving(const Machine& machine) {
  std::string seen;
  const auto look = [&] {
    seen +=
        Format("{}{}{} ", machine.words[0], machine.words[1], machine.words[2]);
  };
  for (const int stream : {0, 1}) {
    EXPECT_TRUE(machine.gpu.Fill(machine.words + stream, 1 + stream, 4, 2,
                                 machine.streams[stream]));
    look();
  }
  EXPECT_TRUE(
      machine.gpu.Free(*machine.gpu.Allocate(4, false, nullptr), nullptr));
  look();
  return seen;
}

TEST(ExploreTest, TriesEachOrderOnceWhenTheyAreFew) {
  std::mutex mutex;
  std::set<std::string> seen;
  const FakeProgram program([&](const Machine& machine, ProgramRun&) {
    const std::string interleaving = Interleaving(machine);
    const std::lock_guard lock(mutex);
    seen.insert(interleaving);
  });
  // The first fill runs in any of three calls, the second in either of the last
  // two, and when they share a call either may go first: 3 * 2 + 2.
  EXPECT_THAT(Explored(program), HasSubstr("all 8 distinct orders"));
  EXPECT_EQ(seen.size(), 8);
}

TEST(ExploreTest, FindsAFailureThatNeitherEagerNorLazyHas) {
  const FakeProgram program([](const Machine& machine, ProgramRun& run) {
    run.outcome.exit_code = Interleaving(machine).starts_with("000 112 ");
  });
  EXPECT_THAT(Explored(program), HasSubstr("--replay v1:1x2 "));
}

// Each block prints the word that it is given, and then its own number.
constexpr char kPrintingPtx[] = R"(.version 8.0
.target sm_80
.address_size 64
.extern .func (.param .b32 n) vprintf(.param .b64 format, .param .b64 values);
.global .b8 format[6] = {37, 100, 32, 37, 100, 0};
.entry print(.param .u32 word) {
  .local .align 8 .b8 values[8];
  .reg .b64 %format, %values; .reg .b32 %word, %block;
  .param .b64 a; .param .b64 b; .param .b32 n;
  ld.param.u32 %word, [word]; st.local.u32 [values], %word;
  mov.u32 %block, %ctaid.x; st.local.u32 [values + 4], %block;
  cvta.global.u64 %format, format; st.param.b64 [a], %format;
  cvta.local.u64 %values, values; st.param.b64 [b], %values;
  call (n), vprintf, (a, b);
}
)";

void Print(const Machine& machine, int stream, uint32_t word) {
  Backend& gpu = machine.gpu;
  void* parameter = &word;
  EXPECT_TRUE(
      gpu.Launch(*gpu.GetFunction(*gpu.LoadModule({kPrintingPtx}), "print"),
                 {.grid = {4}, .params = &parameter}, machine.streams[stream]));
}

TEST(ExploreTest, ComparesWhatKernelsPrintButNotItsOrder) {
  const FakeProgram steady([](const Machine& machine, ProgramRun&) {
    Print(machine, 0, 1);
    Print(machine, 1, 2);
  });
  EXPECT_THAT(Explored(steady), HasSubstr("0: "));
  const FakeProgram early([](const Machine& machine, ProgramRun&) {
    Print(machine, 0, EarlyRead(machine));
  });
  EXPECT_THAT(Explored(early),
              HasSubstr("kernels print, sorted\n    eager: 7 0"));
}

TEST(ExploreTest, DrawsAProgressBarOnATerminal) {
  unsetenv("TERM");
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  if (terminal < 0 || unlockpt(terminal) != 0) GTEST_SKIP() << "no terminals";
  std::FILE* screen = fdopen(open(ptsname(terminal), O_WRONLY | O_NOCTTY), "w");
  ASSERT_NE(screen, nullptr);
  Explored(FakeProgram([](const Machine&, ProgramRun&) {}),
           {.runs = 2, .terminal = screen});
  std::fclose(screen);
  std::string shown;
  for (char byte = 0; read(terminal, &byte, 1) == 1;) shown += byte;
  close(terminal);
  EXPECT_THAT(shown, ::testing::EndsWith("#] 2/2 schedules\r\033[K"));
}

TEST(ExploreTest, ShardsSplitTheSchedules) {
  const FakeProgram program([](const Machine& machine, ProgramRun&) {
    for (int i = 0; i < 30; ++i) machine.Fill(i % 2, i % 2, i);
  });
  for (size_t index = 0; index < 3; ++index) {
    EXPECT_THAT(Explored(program, {.runs = 30, .shard = {index, 3}}),
                AllOf(HasSubstr("0: mgpu explore: 10 schedules"),
                      Not(HasSubstr("Exhaustive"))));
  }
  for (const std::string& token : program.tokens) {
    if (token != "v1:eager") {
      EXPECT_EQ(program.tokens.count(token), 1) << token;
    }
  }
}

TEST(ExploreTest, TakesItsShardFromBazel) {
  const TemporaryDirectory directory = TemporaryDirectory::Create().value();
  setenv("TEST_TOTAL_SHARDS", "4", 1);
  setenv("TEST_SHARD_INDEX", "4", 1);
  setenv("TEST_SHARD_STATUS_FILE", directory.File("status").c_str(), 1);
  EXPECT_FALSE(Shard::TakeFromEnvironment());
  setenv("TEST_SHARD_INDEX", "3", 1);
  const Shard shard = Shard::TakeFromEnvironment().value();
  EXPECT_TRUE(shard.Owns(7) && !shard.Owns(8));
  EXPECT_TRUE(IsFile(directory.File("status")));
  EXPECT_EQ(Variable("TEST_TOTAL_SHARDS"), "");
}

TEST(ExploreTest, RefusesWrongOptions) {
  const FakeProgram program([](const Machine&, ProgramRun&) {});
  EXPECT_THAT(Explored(program, {.runs = 0}), HasSubstr("--runs"));
  EXPECT_THAT(Explored(program, {.timeout_seconds = 0}),
              HasSubstr("--timeout"));
  EXPECT_THAT(Explored(program, {.replay = "v9:1"}),
              HasSubstr("cannot replay"));
}

}  // namespace
}  // namespace mgpu::tools

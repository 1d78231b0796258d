#include <algorithm>
#include <cstdio>
#include <optional>

#include "support/file.h"
#include "support/text.h"
#include "tools/command/subcommands.h"
#include "tools/explore/output.h"
#include "tools/process/failure.h"
#include "tools/process/shell.h"
#include "tools/program/prepare.h"

namespace mgpu::tools {
namespace {

constexpr std::string_view kScheduleDependent = "schedule-dependent";

struct Expectations {
  std::optional<std::string> output;
  std::string finding;  // A kind. Empty if a run must be clean.
  std::vector<std::string> messages;
  bool schedule_dependent = false;
};

// Whatever line endings the text had, each line now ends in one LF.
std::string WithPlainLines(std::string_view text) {
  std::string plain;
  for (const std::string_view line : Lines(WithoutByteOrderMark(text))) {
    plain.append(line).push_back('\n');
  }
  return plain;
}

Result<Expectations> ReadExpectations(const TestFlags& flags) {
  Expectations expected = {.finding = Lowercase(flags.expected_finding),
                           .messages = flags.expected_messages};
  if (flags.explore.runs < 1) {
    return Fail(kWrongUsage, "--schedules is {}, but must be at least 1",
                flags.explore.runs);
  }
  if (expected.finding == kScheduleDependent) {
    expected.finding.clear();
    expected.schedule_dependent = true;
  } else if (!expected.finding.empty() && !KindNamed(expected.finding)) {
    return Fail(kWrongUsage, "--expect-finding: {} is not one of: {}, {}",
                Quote(expected.finding), Join(kKindNames, ", "),
                kScheduleDependent);
  }
  if (expected.finding.empty() && !expected.messages.empty()) {
    return Fail(kWrongUsage, "--expect-message needs a kind of finding");
  }
  if (!flags.expected_output.empty()) {
    MGPU_ASSIGN_OR_RETURN(const auto text, ReadTextFile(flags.expected_output));
    expected.output = WithPlainLines(text);
  }
  return expected;
}

// The first schedule is that of the user's settings.
Environment ScheduleSettings(int index, uint64_t first_seed) {
  if (index == 0) return {};
  if (index == 1) return {{"MGPU_SCHEDULE", "lazy"}};
  return {{"MGPU_SCHEDULE", "random"},
          {"MGPU_SEED", std::to_string(first_seed + index - 2)}};
}

// Each of these returns what is wrong, or an empty string.

std::string CheckFindings(const Expectations& expected, const ProgramRun& run) {
  const ReportedFinding* error = run.FirstError();
  if (error != nullptr && error->kind != expected.finding) {
    return Format("expected {}, but found {}",
                  expected.finding.empty() ? "no error" : expected.finding,
                  error->kind);
  }
  if (run.outcome.timed_out || (error == nullptr && !run.outcome.ok())) {
    return "the program " + run.outcome.Describe();
  }
  if (expected.finding.empty()) return "";
  const auto finding =
      std::ranges::find(run.findings, expected.finding, &ReportedFinding::kind);
  if (finding == run.findings.end()) {
    return Format("expected {}, but found none", expected.finding);
  }
  for (const std::string& text : expected.messages) {
    if (finding->message.find(text) == std::string::npos) {
      return Format("the {} does not mention {}", finding->kind, Quote(text));
    }
  }
  return "";
}

std::string CheckOutput(const Expectations& expected, const ProgramRun& run) {
  if (!expected.output) return "";
  const std::optional<Difference> difference =
      ExpectedText(*expected.output, *expected.output)
          .Compare(WithPlainLines(run.outcome.out));
  if (!difference) return "";
  const auto show = [](const std::optional<std::string>& line) {
    return line ? Quote(*line) : "the end of the output";
  };
  return Format("the output differs at line {}\nexpected: {}\nbut got:  {}",
                difference->line, show(difference->expected),
                show(difference->actual));
}

// Runs one schedule, and returns the exit code.
Result<int> Check(const Program& program, const Environment& settings,
                  const Expectations& expected, const ExploreOptions& options) {
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(
      std::chrono::duration<double>(options.timeout_seconds));
  MGPU_ASSIGN_OR_RETURN(const ProgramRun run,
                        program.Run(settings, {.timeout = timeout}));
  std::string problem = CheckFindings(expected, run);
  if (problem.empty()) problem = CheckOutput(expected, run);
  if (problem.empty()) return 0;
  std::fwrite(run.outcome.out.data(), 1, run.outcome.out.size(), stdout);
  std::fflush(stdout);
  std::fwrite(run.outcome.err.data(), 1, run.outcome.err.size(), stderr);
  PrintError(Fail(kToolFailed, "{}", problem)
                 .WithAdvice("Repeat it with: " +
                             ShellLine(program.CommandLine(settings)))
                 .value());
  return run.outcome.ok() ? 1 : run.outcome.exit_code;
}

Result<int> ExpectExploreToFail(const Program& program,
                                ExploreOptions options) {
  options.shard = {};  // A part of the schedules might hold no failure.
  options.runs = std::max(options.runs, 2);
  MGPU_ASSIGN_OR_RETURN(const int code, Explore(program, options));
  if (code == kExitFinding) return 0;
  return Fail(kToolFailed, "expected a schedule that fails, but found none");
}

}  // namespace

Result<int> TestCommand(const ProgramSpec& spec, const TestFlags& flags) {
  MGPU_ASSIGN_OR_RETURN(const Expectations expected, ReadExpectations(flags));
  MGPU_ASSIGN_OR_RETURN(ExploreOptions options,
                        CompleteExploreOptions(spec, flags.explore));
  options.command = "test";
  MGPU_ASSIGN_OR_RETURN(const auto program, PrepareProgram(spec));
  // Exploring stops at a finding, so an expected one is looked for run by run.
  const int single_runs = expected.finding.empty() ? 1 : options.runs;
  for (int index = 0; index < single_runs; ++index) {
    if (index > 0 && !options.shard.Owns(index)) continue;
    MGPU_ASSIGN_OR_RETURN(const int code,
                          Check(*program, ScheduleSettings(index, options.seed),
                                expected, options));
    if (code != 0) return code;
  }
  if (expected.schedule_dependent)
    return ExpectExploreToFail(*program, options);
  return options.runs > single_runs ? Explore(*program, options) : 0;
}

}  // namespace mgpu::tools

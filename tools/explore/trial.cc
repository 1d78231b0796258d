#include "tools/explore/trial.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/kind.h"
#include "support/file.h"
#include "support/format.h"
#include "support/text.h"
#include "tools/process/temporary_directory.h"

namespace mgpu::tools {
namespace {

// Longer than usual, so that a busy machine does not let late work run early.
constexpr int64_t kIdleMilliseconds = 1000;
constexpr size_t kLinesOfErrors = 12;
constexpr size_t kBytesOfLine = 160;

// What the kernels printed, in an order that no schedule changes.
std::string KernelText(const Trial& trial) {
  std::vector<std::string> pieces;
  for (const std::string& piece : trial.record.printed) {
    pieces.push_back(WithoutAddresses(piece));
    if (!piece.ends_with('\n')) pieces.back() += '\n';
  }
  std::ranges::sort(pieces);
  return Join(pieces, "");
}

std::string Indented(std::span<const std::string_view> lines) {
  std::string text;
  for (const std::string_view line : lines) {
    text += Format("  {}\n", Printable(line));
  }
  return text;
}

std::string LastErrors(const Outcome& outcome) {
  const std::vector<std::string_view> lines = Lines(outcome.err);
  return Indented(
      std::span(lines).last(std::min(lines.size(), kLinesOfErrors)));
}

// The part of a long line that starts a little before byte `at`.
std::string Excerpt(const std::optional<std::string>& line, size_t at) {
  if (!line) return "(nothing)";
  const size_t from = at < kBytesOfLine / 2 ? 0 : at - kBytesOfLine / 4;
  return Format("{}{}{}", from == 0 ? "" : "...",
                Printable(std::string_view(*line).substr(from, kBytesOfLine)),
                line->size() > from + kBytesOfLine ? "..." : "");
}

std::optional<Symptom> Changed(const ExpectedText& expected,
                               std::string_view text, const char* what) {
  const std::optional<Difference> difference = expected.Compare(text);
  if (!difference) return std::nullopt;
  const std::string a = difference->expected.value_or("");
  const std::string b = difference->actual.value_or("");
  const size_t at = std::ranges::mismatch(a, b).in1 - a.begin();
  return Symptom{
      "the output changes",
      Format("  line {} of {}\n    eager: {}\n    here:  {}\n",
             difference->line, what, Excerpt(difference->expected, at),
             Excerpt(difference->actual, at))};
}

}  // namespace

Result<Trial> RunTrial(const Program& program, const sim::Plan& plan,
                       double timeout_seconds) {
  MGPU_ASSIGN_OR_RETURN(const auto directory, TemporaryDirectory::Create());
  const std::string log = directory.File("schedule");
  MGPU_RETURN_IF_ERROR(WriteFile(log, ""));
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(
      std::chrono::duration<double>(timeout_seconds));
  const Environment settings = {
      {"MGPU_BACKEND", "sim"},
      {"MGPU_REPLAY", plan.Token()},
      {"MGPU_SCHEDULE_LOG", log},
      {"MGPU_THREADS", "1"},
      // Runs would write over each other's traces, and logs would differ.
      {"MGPU_TRACE", ""},
      {"MGPU_LOG", ""},
      {"MGPU_IDLE_MS", std::to_string(std::clamp<int64_t>(
                           timeout.count() / 4, 1, kIdleMilliseconds))}};
  MGPU_ASSIGN_OR_RETURN(ProgramRun run,
                        program.Run(settings, {.timeout = timeout}));
  MGPU_ASSIGN_OR_RETURN(const std::string logged, ReadFile(log));
  return Trial{plan, std::move(run), sim::ScheduleRecord::Parse(logged)};
}

std::optional<Symptom> OwnSymptom(const Trial& trial) {
  const Outcome& outcome = trial.run.outcome;
  if (const ReportedFinding* finding = trial.run.FirstError()) {
    return Symptom{Format("the checker reports {}", Quote(finding->kind)),
                   Indented(Lines(finding->message)),
                   finding->kind == KindName(Kind::kUnsupported)};
  }
  if (outcome.timed_out)
    return Symptom{"the program hangs", LastErrors(outcome)};
  if (outcome.ok()) return std::nullopt;
  return Symptom{
      outcome.signal != 0
          ? "the program crashes"
          : Format("the program exits with {}", outcome.exit_code),
      (outcome.signal != 0 ? Format("  It {}.\n", outcome.Describe()) : "") +
          LastErrors(outcome)};
}

Judge::Judge(const Trial& eager, const Trial& again)
    : out_(eager.run.outcome.out, again.run.outcome.out),
      err_(eager.run.outcome.err, again.run.outcome.err),
      kernels_(KernelText(eager), KernelText(again)),
      has_warnings_(!eager.run.findings.empty()) {}

void Judge::LearnFrom(const Trial& trial) {
  const std::lock_guard lock(mutex_);
  out_.LearnFrom(trial.run.outcome.out);
  err_.LearnFrom(trial.run.outcome.err);
  kernels_.LearnFrom(KernelText(trial));
}

std::optional<Symptom> Judge::Examine(const Trial& trial) const {
  const std::shared_lock lock(mutex_);
  std::optional<Symptom> symptom = OwnSymptom(trial);
  if (!symptom) {
    symptom = Changed(out_, trial.run.outcome.out, "standard output");
  }
  if (!symptom) {
    symptom =
        Changed(kernels_, KernelText(trial), "what kernels print, sorted");
  }
  // Warnings go to the same stream, whenever their operations happen to run.
  if (!symptom && !has_warnings_ && trial.run.findings.empty()) {
    symptom = Changed(err_, trial.run.outcome.err, "standard error");
  }
  return symptom;
}

size_t Judge::varying_numbers() const {
  const std::shared_lock lock(mutex_);
  return out_.varying_numbers() + err_.varying_numbers() +
         kernels_.varying_numbers();
}

}  // namespace mgpu::tools

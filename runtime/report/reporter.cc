#include "runtime/report/reporter.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "runtime/report/output.h"
#include "runtime/report/render.h"
#include "support/file.h"
#include "support/text.h"

namespace mgpu {
namespace {

bool WantsColour() {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 &&
         (no_colour == nullptr || *no_colour == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

// Equal for the repeats of one bug. It uses addresses, not lines, so that a
// repeat costs no look-up. Under a foreign-function interface all calls share
// an address, and the names of the calls and kernels still tell bugs apart.
std::string BugKey(const Finding& finding) {
  std::vector<std::string> parts = finding.kernels;
  for (const Note& note : finding.notes) {
    parts.push_back(Format("{} {} {}", note.call.return_address,
                           note.call.function, note.in_kernel.site));
  }
  std::ranges::sort(parts);
  return Format("{} {} {}\n{}", KindName(finding.kind),
                static_cast<int>(finding.severity), finding.identity,
                Join(parts, "\n"));
}

}  // namespace

Result<std::unique_ptr<Reporter>> Reporter::Create(const Options& options,
                                                   Listener listener) {
  std::unique_ptr<Reporter> reporter(
      new Reporter(options, std::move(listener)));
  if (!options.suppressions.empty()) {
    MGPU_ASSIGN_OR_RETURN(const std::string text,
                          ReadTextFile(options.suppressions));
    MGPU_ASSIGN_OR_RETURN(reporter->suppressions_,
                          Suppressions::Parse(text, options.suppressions));
  }
  if (!options.report.empty()) {
    MGPU_ASSIGN_OR_RETURN(reporter->report_, ReportFile::Open(options.report));
  }
  return reporter;
}

Reporter::Reporter(const Options& options, Listener listener)
    : mode_(options.check),
      is_strict_(options.profile == Profile::kStrict &&
                 mode_ != CheckMode::kOff),
      listener_(std::move(listener)) {}

void Reporter::Report(const Finding& finding) {
  // What these three warn of is well defined.
  if (!is_strict_ || finding.kind == Kind::kLeak ||
      finding.kind == Kind::kUnfinishedKernel ||
      finding.kind == Kind::kUnrecordedEvent) {
    Handle(finding);
    return;
  }
  Finding error = finding;
  error.severity = Severity::kError;
  Handle(error);
}

void Reporter::Handle(const Finding& finding) {
  const bool is_error = finding.severity == Severity::kError;
  if (mode_ == CheckMode::kOff && !is_error &&
      finding.kind != Kind::kUnfinishedKernel) {
    return;
  }
  if (suppressions_.Covers(finding)) return;
  // The lock is kept while the process ends, so that one error is the last.
  const std::lock_guard lock(mutex_);
  if (is_error && mode_ == CheckMode::kReport) failed_process_ = getpid();
  const auto [entry, is_first] =
      bug_index_.try_emplace(BugKey(finding), bugs_.size());
  if (is_first) bugs_.push_back({Headline(finding), finding.count, 0});
  bugs_[entry->second].count += finding.count;
  if (is_first) Publish(finding);
  if (finding.kind == Kind::kUnsupported) FlushAndExit(kExitUnsupported);
  if (AlwaysEndsTheProcess(finding.kind) ||
      (is_error && mode_ == CheckMode::kError)) {
    FlushAndExit(kExitFinding);
  }
}

bool Reporter::FailsTheProcess() const { return failed_process_ == getpid(); }

void Reporter::Publish(const Finding& finding) {
  PrintToStderr(RenderText(finding, WantsColour()));
  if (report_) {
    const Status written = report_->AppendLine(RenderJson(finding));
    if (!written && !std::exchange(report_failed_, true)) {
      PrintToStderr(Format("mgpu: warning: {}\n", written.error().message));
    }
  }
  listener_(finding);
}

void Reporter::PrintRepeats() {
  const std::lock_guard lock(mutex_);
  for (Bug& bug : bugs_) {
    if (std::exchange(bug.printed_count, bug.count) == bug.count) continue;
    PrintToStderr(
        Format("mgpu: note: {} times in all: {}\n", bug.count, bug.headline));
  }
}

}  // namespace mgpu

#include "tools/command/run.h"

#include <csignal>
#include <cstdio>

#include "runtime/file.h"
#include "tools/process/failure.h"
#include "tools/process/interrupt.h"
#include "tools/process/shell.h"
#include "tools/process/temporary_directory.h"
#include "tools/program/prepare.h"
#include "tools/timeline/page.h"

namespace mgpu::tools {
namespace {

// A harness or a shell may hide a finding of a process that it started, along
// with that process's exit code.
int ReportHiddenErrors(const ProgramSpec& spec, const ProgramRun& run) {
  std::string text;
  for (const ReportedFinding& finding : run.findings) {
    if (finding.is_error) {
      text += Format("mgpu: error: {}\n", Printable(finding.message));
    }
  }
  text += Format("mgpu: {} {}, and what it ran had the errors above\n",
                 Quote(spec.command.front()), run.outcome.Describe());
  std::fputs(text.c_str(), stderr);
  return run.FirstError()->kind == KindName(Kind::kUnsupported)
             ? kExitUnsupported
             : kExitFinding;
}

int Conclude(const ProgramSpec& spec, const ProgramRun& run) {
  const Outcome& outcome = run.outcome;
  if (LatestInterrupt().signal != 0) return outcome.exit_code;
  if (!spec.command.empty() && run.FirstError() != nullptr &&
      OptionsOf(spec.settings).check == CheckMode::kError &&
      outcome.exit_code != kExitFinding &&
      outcome.exit_code != kExitUnsupported) {
    return ReportHiddenErrors(spec, run);
  }
  if (outcome.signal != 0 && outcome.signal != SIGPIPE) {
    std::fprintf(stderr, "mgpu: error: the program %s\n",
                 outcome.Describe().c_str());
  }
  return outcome.exit_code;
}

Status WriteTimeline(const ProgramSpec& spec, const std::string& trace,
                     const std::string& page) {
  // A program that ended before its first call has left no trace.
  MGPU_ASSIGN_OR_RETURN(
      const std::string html,
      RenderTimelinePage(
          ReadFile(trace).value_or(""),
          spec.file.empty() ? ShellLine(spec.command) : spec.file));
  return WriteFile(page, html);
}

// The page is written however the run ends.
Result<int> RunWithTimeline(const ProgramSpec& spec, const Program& program,
                            const std::string& page) {
  MGPU_RETURN_IF_ERROR(WriteFile(page, ""));
  MGPU_ASSIGN_OR_RETURN(const TemporaryDirectory scratch,
                        TemporaryDirectory::Create());
  std::string trace = OptionsOf(spec.settings).trace;
  if (trace.empty()) trace = scratch.File("trace.json");
  // What an earlier run left there is not this run's.
  MGPU_RETURN_IF_ERROR(WriteFile(trace, ""));
  MGPU_ASSIGN_OR_RETURN(
      const ProgramRun run,
      program.Run({{"MGPU_TRACE", trace}}, {.capture = false}));
  const int code = Conclude(spec, run);
  const Status written = WriteTimeline(spec, trace, page);
  if (written) return code;
  PrintError(written.error());
  return code != 0 ? code : ExitCodeFor(kToolFailed);
}

}  // namespace

Result<int> RunCommand(const ProgramSpec& spec, const RunFlags& flags) {
  if (flags.print_pipeline) {
    MGPU_ASSIGN_OR_RETURN(const std::string pipeline, PipelineOf(spec));
    std::puts(pipeline.c_str());
    return 0;
  }
  MGPU_ASSIGN_OR_RETURN(const auto program, PrepareProgram(spec));
  if (!flags.html.empty()) return RunWithTimeline(spec, *program, flags.html);
  MGPU_ASSIGN_OR_RETURN(const ProgramRun run,
                        program->Run({}, {.capture = false}));
  return Conclude(spec, run);
}

}  // namespace mgpu::tools

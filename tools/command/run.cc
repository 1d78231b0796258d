#include "tools/command/run.h"

#include <csignal>
#include <cstdio>
#include <tuple>
#include <utility>

#include "runtime/file.h"
#include "tools/process/failure.h"
#include "tools/process/files.h"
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

// Each process leaves a trace in `directory`. Takes one with an error, or else
// with a warning, and of those the longest. Empty if no process made a call.
Result<std::string> MostTellingTrace(const TemporaryDirectory& directory) {
  const auto rank = [](const std::string& trace) {
    return std::tuple(trace.find(R"("severity":"error")") != std::string::npos,
                      trace.find(R"("cat":"finding")") != std::string::npos,
                      trace.size());
  };
  std::string best;
  for (const std::string& name : ListDirectory(directory.path())) {
    MGPU_ASSIGN_OR_RETURN(std::string trace, ReadFile(directory.File(name)));
    if (rank(trace) > rank(best)) best = std::move(trace);
  }
  return best;
}

Status WriteTimeline(const ProgramSpec& spec, const std::string& trace,
                     const std::string& page) {
  MGPU_ASSIGN_OR_RETURN(
      const std::string html,
      RenderTimelinePage(
          trace, spec.file.empty() ? ShellLine(spec.command) : spec.file));
  return WriteFile(page, html);
}

// The page is written however the run ends.
Result<int> RunWithTimeline(const ProgramSpec& spec, const Program& program,
                            const std::string& page) {
  const std::string kept = OptionsOf(spec.settings).trace;
  if (kept.find("%p") != std::string::npos) {
    return Fail(kWrongUsage,
                "--html cannot read a trace with %p in its name\nDrop %p, or "
                "the trace: the page needs none.");
  }
  MGPU_RETURN_IF_ERROR(WriteFile(page, ""));
  // What an earlier run left there is not this run's.
  if (!kept.empty()) MGPU_RETURN_IF_ERROR(WriteFile(kept, ""));
  MGPU_ASSIGN_OR_RETURN(const TemporaryDirectory scratch,
                        TemporaryDirectory::Create());
  MGPU_ASSIGN_OR_RETURN(
      const ProgramRun run,
      program.Run(
          {{"MGPU_TRACE", kept.empty() ? scratch.File("%p.json") : kept}},
          {.capture = false}));
  const int code = Conclude(spec, run);
  const Status written =
      (kept.empty() ? MostTellingTrace(scratch) : ReadFile(kept))
          .and_then([&](const std::string& trace) {
            return WriteTimeline(spec, trace, page);
          });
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

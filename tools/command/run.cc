#include <algorithm>
#include <csignal>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "runtime/report/output_file.h"
#include "runtime/result.h"
#include "support/file.h"
#include "tools/command/subcommands.h"
#include "tools/process/environment.h"
#include "tools/process/failure.h"
#include "tools/process/files.h"
#include "tools/process/interrupt.h"
#include "tools/process/shell.h"
#include "tools/process/temporary_directory.h"
#include "tools/program/prepare.h"
#include "tools/program/spec.h"
#include "tools/timeline/history.h"
#include "tools/timeline/page.h"

namespace mgpu::tools {
namespace {

constexpr std::string_view kProcess = "%p";

// How much a trace has to tell: 2 with an error, 1 with a warning, else 0.
int Interest(const std::string& trace) {
  const Result<History> history = ReadHistory(trace, /*most_steps=*/0);
  if (!history || history->findings.empty()) return 0;
  return std::ranges::count(history->findings, "error",
                            &TracedFinding::severity) > 0
             ? 2
             : 1;
}

Status Empty(const std::string& path) {
  return path.empty() || IsStream(path) ? Status() : WriteOutput(path, "");
}

// Copies one process's trace to where the user wants it. Those that the page
// does not show get their process's number.
Status KeepTrace(const ProgramSpec& spec, const TemporaryDirectory& traces,
                 const std::string& process, bool is_shown) {
  std::string path = OptionsOf(spec.settings).trace;
  if (path.empty()) return {};
  if (const size_t at = path.find(kProcess); at != std::string::npos) {
    path.replace(at, kProcess.size(), process);
  } else if (!is_shown && !IsStream(path)) {
    path += '.' + process;
  }
  MGPU_RETURN_IF_ERROR(
      CheckOutputs({spec.files.inputs, {{"--trace", path, kTraceKind}}}));
  MGPU_ASSIGN_OR_RETURN(const auto trace, ReadFile(traces.File(process)));
  return WriteOutput(path, trace);
}

// The page and the trace show a process with an error, or else with a warning,
// and of those the one with the longest trace.
Status WriteTraces(const ProgramSpec& spec, const TemporaryDirectory& traces,
                   const std::string& page) {
  const std::vector<std::string> processes = ListDirectory(traces.path());
  std::string shown;
  std::string best;  // Empty if no process made a call.
  std::pair<int, size_t> best_rank;
  for (const std::string& process : processes) {
    MGPU_ASSIGN_OR_RETURN(auto trace, ReadFile(traces.File(process)));
    const std::pair rank(processes.size() > 1 ? Interest(trace) : 0,
                         trace.size());
    if (rank <= best_rank) continue;
    best_rank = rank;
    shown = process;
    best = std::move(trace);
  }
  for (const std::string& process : processes) {
    MGPU_RETURN_IF_ERROR(KeepTrace(spec, traces, process, process == shown));
  }
  if (page.empty()) return {};
  MGPU_ASSIGN_OR_RETURN(
      const std::string html,
      RenderTimelinePage(
          best, spec.file.empty() ? ShellLine(spec.command) : spec.file));
  return WriteOutput(page, html);
}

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
  const CheckMode check = OptionsOf(spec.settings).check;
  if (!spec.command.empty() && run.FirstError() != nullptr &&
      (check == CheckMode::kError || check == CheckMode::kReport) &&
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

// Each process of the run leaves a trace in a temporary directory. The page is
// written however the run ends.
Result<int> RunWithTraces(const ProgramSpec& spec, const Program& program,
                          const std::string& page) {
  MGPU_ASSIGN_OR_RETURN(const auto traces, TemporaryDirectory::Create());
  // What an earlier run left is not this run's.
  MGPU_RETURN_IF_ERROR(Empty(page));
  const std::string trace = OptionsOf(spec.settings).trace;
  if (trace.find(kProcess) == std::string::npos)
    MGPU_RETURN_IF_ERROR(Empty(trace));

  MGPU_ASSIGN_OR_RETURN(
      const ProgramRun run,
      program.Run({{"MGPU_TRACE", traces.File(kProcess)}}, {.capture = false}));
  const int code = Conclude(spec, run);
  const Status written = WriteTraces(spec, traces, page);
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
  // The library cannot close the brackets of a trace in a stream.
  if (!flags.html.empty() || IsStream(OptionsOf(spec.settings).trace)) {
    return RunWithTraces(spec, *program, flags.html);
  }
  MGPU_ASSIGN_OR_RETURN(const ProgramRun run,
                        program->Run({}, {.capture = false}));
  return Conclude(spec, run);
}

}  // namespace mgpu::tools

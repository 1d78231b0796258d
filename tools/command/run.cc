#include "tools/command/run.h"

#include <csignal>
#include <cstdio>

#include "tools/command/traces.h"
#include "tools/process/failure.h"
#include "tools/process/interrupt.h"
#include "tools/program/prepare.h"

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

// The page is written however the run ends.
Result<int> RunWithTraces(const ProgramSpec& spec, const Program& program,
                          const std::string& page) {
  MGPU_ASSIGN_OR_RETURN(const Traces traces, Traces::Prepare(spec, page));
  MGPU_ASSIGN_OR_RETURN(const ProgramRun run,
                        program.Run(traces.settings(), {.capture = false}));
  const int code = Conclude(spec, run);
  const Status written = traces.Write();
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
  if (Traces::AreNeeded(spec, flags.html)) {
    return RunWithTraces(spec, *program, flags.html);
  }
  MGPU_ASSIGN_OR_RETURN(const ProgramRun run,
                        program->Run({}, {.capture = false}));
  return Conclude(spec, run);
}

}  // namespace mgpu::tools

#include "tools/command/traces.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/report/output_file.h"
#include "support/file.h"
#include "tools/process/files.h"
#include "tools/process/shell.h"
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

}  // namespace

bool Traces::AreNeeded(const ProgramSpec& spec, const std::string& page) {
  // The library cannot close the brackets of a trace in a stream.
  return !page.empty() || IsStream(OptionsOf(spec.settings).trace);
}

Result<Traces> Traces::Prepare(const ProgramSpec& spec, std::string page) {
  MGPU_ASSIGN_OR_RETURN(auto directory, TemporaryDirectory::Create());
  Traces traces(spec, std::move(page), std::move(directory));
  MGPU_RETURN_IF_ERROR(Empty(traces.page_));
  if (traces.trace_.find(kProcess) == std::string::npos) {
    MGPU_RETURN_IF_ERROR(Empty(traces.trace_));
  }
  return traces;
}

Traces::Traces(const ProgramSpec& spec, std::string page,
               TemporaryDirectory directory)
    : spec_(spec),
      page_(std::move(page)),
      trace_(OptionsOf(spec.settings).trace),
      directory_(std::move(directory)) {}

Environment Traces::settings() const {
  return {{"MGPU_TRACE", directory_.File(kProcess)}};
}

Status Traces::Write() const {
  const std::vector<std::string> processes = ListDirectory(directory_.path());
  std::string shown;
  std::string best;  // Empty if no process made a call.
  std::pair<int, size_t> best_rank;
  for (const std::string& process : processes) {
    MGPU_ASSIGN_OR_RETURN(auto trace, ReadFile(directory_.File(process)));
    const std::pair rank(processes.size() > 1 ? Interest(trace) : 0,
                         trace.size());
    if (rank <= best_rank) continue;
    best_rank = rank;
    shown = process;
    best = std::move(trace);
  }
  for (const std::string& process : processes) {
    MGPU_RETURN_IF_ERROR(KeepTrace(process, process == shown));
  }
  if (page_.empty()) return {};
  MGPU_ASSIGN_OR_RETURN(
      const std::string html,
      RenderTimelinePage(
          best, spec_.file.empty() ? ShellLine(spec_.command) : spec_.file));
  return WriteOutput(page_, html);
}

Status Traces::KeepTrace(const std::string& process, bool is_shown) const {
  if (trace_.empty()) return {};
  std::string path = trace_;
  if (const size_t at = path.find(kProcess); at != std::string::npos) {
    path.replace(at, kProcess.size(), process);
  } else if (!is_shown && !IsStream(path)) {
    path += '.' + process;
  }
  MGPU_RETURN_IF_ERROR(
      CheckOutputs({spec_.files.inputs, {{"--trace", path, kTraceKind}}}));
  MGPU_ASSIGN_OR_RETURN(const auto trace, ReadFile(directory_.File(process)));
  return WriteOutput(path, trace);
}

}  // namespace mgpu::tools

#include "tools/command/traces.h"

#include <tuple>
#include <utility>
#include <vector>

#include "runtime/report/output_file.h"
#include "support/file.h"
#include "tools/process/files.h"
#include "tools/process/shell.h"
#include "tools/timeline/page.h"

namespace mgpu::tools {
namespace {

constexpr std::string_view kProcess = "%p";

auto Rank(const std::string& trace) {
  return std::tuple(trace.find(R"("severity":"error")") != std::string::npos,
                    trace.find(R"("cat":"finding")") != std::string::npos,
                    trace.size());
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
  for (const std::string& process : processes) {
    MGPU_ASSIGN_OR_RETURN(auto trace, ReadFile(directory_.File(process)));
    if (Rank(trace) <= Rank(best)) continue;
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

// A user's program, prepared once and then run any number of times.

#ifndef MGPU_TOOLS_PROGRAM_PROGRAM_H_
#define MGPU_TOOLS_PROGRAM_PROGRAM_H_

#include <string>
#include <vector>

#include "runtime/result.h"
#include "tools/process/process.h"

namespace mgpu::tools {

// One line of an MGPU_REPORT file.
struct ReportedFinding {
  std::string kind;
  bool is_error = false;
  std::string message;
};

struct ProgramRun {
  Outcome outcome;
  // From the program and from every process that it started, in order.
  std::vector<ReportedFinding> findings;

  // Null if there is none.
  const ReportedFinding* FirstError() const {
    for (const ReportedFinding& finding : findings) {
      if (finding.is_error) return &finding;
    }
    return nullptr;
  }
};

class Program {
 public:
  virtual ~Program() = default;

  // Runs the program on libmgpu.so. `settings` are MGPU_* variables, which win
  // over the user's flags and variables; an empty value unsets one. Findings
  // are also appended to the file that MGPU_REPORT names, if any. Fails only if
  // the program cannot be started or mgpu is interrupted. Thread-safe.
  virtual Result<ProgramRun> Run(const Environment& settings,
                                 const RunOptions& options) const = 0;

  // The words of the `mgpu run` line that does as `Run(settings, ...)`.
  virtual std::vector<std::string> CommandLine(
      const Environment& settings) const = 0;
};

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROGRAM_PROGRAM_H_

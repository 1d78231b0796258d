// Makes the timeline's page, and the user's trace, from a run's own traces.

#ifndef MGPU_TOOLS_COMMAND_TRACES_H_
#define MGPU_TOOLS_COMMAND_TRACES_H_

#include <string>

#include "runtime/result.h"
#include "tools/process/environment.h"
#include "tools/process/temporary_directory.h"
#include "tools/program/spec.h"

namespace mgpu::tools {

// Each process of the run leaves a trace in a directory of this object's.
class Traces {
 public:
  // False where the library can write all that is wanted by itself.
  static bool AreNeeded(const ProgramSpec& spec, const std::string& page);

  // Empties the outputs, since what an earlier run left is not this run's.
  // `page` may be empty. `spec` must outlive the result.
  static Result<Traces> Prepare(const ProgramSpec& spec, std::string page);

  // What the run needs.
  Environment settings() const;

  // After the run. The page and the trace show a process with an error, or else
  // with a warning, and of those the one with the longest trace. The traces of
  // the others get their process's number.
  Status Write() const;

 private:
  Traces(const ProgramSpec& spec, std::string page,
         TemporaryDirectory directory);

  Status KeepTrace(const std::string& process, bool is_shown) const;

  const ProgramSpec& spec_;
  std::string page_;
  std::string trace_;
  TemporaryDirectory directory_;
};

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_COMMAND_TRACES_H_

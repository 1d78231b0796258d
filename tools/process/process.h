// Runs other programs.

#ifndef MGPU_TOOLS_PROCESS_PROCESS_H_
#define MGPU_TOOLS_PROCESS_PROCESS_H_

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/result.h"
#include "tools/process/environment.h"

namespace mgpu::tools {

struct Command {
  // The first is the program, which is looked for on the command's PATH.
  std::vector<std::string> arguments;
  // Laid over this process's own variables.
  Environment environment;
};

struct RunOptions {
  // If set, the child reads `input`, writes to the `Outcome` and has a process
  // group of its own. If not, it shares this process's streams and terminal.
  bool capture = true;
  std::string_view input;
  std::optional<std::chrono::milliseconds> timeout;
  // Called at least every 50 ms while the child runs. Returning false kills it.
  std::function<bool()> keep_running;
};

struct Outcome {
  int exit_code = 0;  // As a shell gives it: 128 + `signal` after a signal.
  int signal = 0;     // What killed the child, or 0.
  bool timed_out = false;
  std::string out;  // The first 1 GiB of each stream.
  std::string err;

  bool ok() const { return exit_code == 0 && !timed_out; }
  // Such as "exited with 3" or "was killed by SIGSEGV (Segmentation fault)".
  std::string Describe() const;
};

// Undoes what a parent may have left that would break `Run`: a closed standard
// stream, whose number the next pipe would take, and an ignored SIGCHLD, which
// loses exit codes. Call it first.
void PrepareToRunPrograms();

// Runs `command` to its end. Fails if it cannot be started. A child that runs
// out of time gets SIGTERM, and a moment to say where it was before it is
// killed. After an interrupt (see interrupt.h) a captured child is ended in the
// same way and the call fails, while any other child is handed the signal and
// decides for itself. No child outlives this process. Thread-safe.
Result<Outcome> Run(const Command& command, const RunOptions& options = {});

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROCESS_PROCESS_H_

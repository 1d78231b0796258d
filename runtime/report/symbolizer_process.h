// A conversation with `llvm-symbolizer`.

#ifndef MGPU_RUNTIME_REPORT_SYMBOLIZER_PROCESS_H_
#define MGPU_RUNTIME_REPORT_SYMBOLIZER_PROCESS_H_

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <utility>

#include "runtime/report/place.h"
#include "support/descriptor.h"

namespace mgpu {

// The helper is not a child of the user's process, so `wait` never sees it. It
// ends when this object or the process does. Not thread-safe.
class SymbolizerProcess {
 public:
  // An empty `program` means the newest one on PATH.
  explicit SymbolizerProcess(std::string program = "")
      : program_(std::move(program)) {}

  // `file` has no spaces or quotes. The answer is empty if the helper is
  // missing, has died or stays silent.
  Place Ask(const std::string& file, uint64_t offset);

 private:
  void Start();

  std::string ReadAnswer();

  std::string program_;
  pid_t owner_ = 0;  // A forked child must start a helper of its own.
  Descriptor socket_;
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_REPORT_SYMBOLIZER_PROCESS_H_

// What mgpu tells its user about a fault in their program.

#ifndef MGPU_RUNTIME_FINDING_H_
#define MGPU_RUNTIME_FINDING_H_

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/call.h"
#include "runtime/kind.h"

namespace mgpu {

enum class Severity { kWarning, kError };

// A place in a kernel.
struct KernelLocation {
  std::string file;  // From `.loc`; empty, or with line 0, if there is none.
  uint32_t line = 0;
  uint32_t ptx_line = 0;  // 0 if this is no place at all.
};

// One line of a finding. The reporter adds the places, and quotes their source.
struct Note {
  std::string text;  // Such as: written by kernel "scale" on stream #1
  Call call;  // The host's part: the call that queued the work, or an access.
  KernelLocation in_kernel;
};

// Printed as:
//   mgpu: error: KIND SUMMARY (allocated at PLACE)
//     NOTE, PLACE
//     ADVICE
struct Finding {
  Kind kind = Kind::kInvalidArgument;
  Severity severity = Severity::kError;
  // Follows the kind's name. One that starts with "on ", "of ", "in " or "at "
  // continues it ("race on bytes [0, 4) of device buffer #2"); any other gets a
  // colon first.
  std::string summary;
  Call allocated_at;  // The call that made the summary's buffer, if any.
  std::vector<Note> notes;
  std::string advice;                // What to do, in whole sentences.
  std::vector<std::string> kernels;  // Those involved, for suppressions.
  // Findings of one kind and severity are repeats of one bug if their notes
  // have the same places, in any order, and their `identity` is equal. Set it
  // where the places alone do not tell bugs apart.
  std::string identity;
  uint64_t count = 1;  // How many occurrences this stands for.
};

class FindingSink {
 public:
  virtual ~FindingSink() = default;

  // Thread-safe, and never calls back into a backend. It does not return if
  // the finding ends the process: an error under MGPU_CHECK=error, and in every
  // mode a deadlock, a host access to device memory or anything unsupported.
  // A test's sink always returns, so callers must cope with both.
  virtual void Report(const Finding& finding) = 0;
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_FINDING_H_

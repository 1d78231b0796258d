// What mgpu tells its user about a fault in their program.

#ifndef MGPU_RUNTIME_FINDING_H_
#define MGPU_RUNTIME_FINDING_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/call.h"
#include "runtime/kind.h"

namespace mgpu {

enum class Severity { kWarning, kError };

// What a front end's site numbers count.
struct SiteUnit {
  const char* label;         // For people, before the number: "PTX line".
  const char* report_field;  // The number's name in a report: "ptx_line".
};

// A place in a kernel.
struct KernelLocation {
  std::string file;  // The source; empty, or with line 0, if it is unknown.
  uint32_t line = 0;
  // Tells the places of one kernel apart. 0 if this is no place at all.
  uint32_t site = 0;
  // If set, people see the site where the source is unknown. Lives for ever.
  const SiteUnit* unit = nullptr;
};

// A thread's index in its block, or a block's in its grid.
struct GridIndex {
  uint32_t x = 0;
  uint32_t y = 0;
  uint32_t z = 0;
  int rank = 3;  // How many of the three are shown.
};

// Who did what a note tells of.
struct Actor {
  std::string kernel;  // The symbol, not demangled.
  GridIndex block;
  GridIndex thread;
  std::optional<int64_t> stream;  // Numbered as for `DescribeStream`.
};

// "stream #2" for 2, "the null stream" for 0, and "the null stream of device 1"
// for -1.
std::string DescribeStream(int64_t stream);

// One line of a finding. The renderer fills in the actor, adds its stream and
// the places, and quotes their source.
struct Note {
  // Such as "written by <thread> of <kernel>". The two marks stand for
  // `thread 3 of block 0` and `kernel "scale"`, as `actor` gives them.
  std::string text;
  Call call;  // The host's part: the call that queued the work, or an access.
  KernelLocation in_kernel;
  Actor actor;
};

// The call that made a buffer.
struct BufferOrigin {
  Call call;
  bool registered = false;  // The program's own memory, not an allocation.
};

// Printed as follows, without the parts that are empty:
//   mgpu: error: KIND SUBJECT: SUMMARY (allocated at PLACE)
//     NOTE, PLACE
//     ADVICE
struct Finding {
  Kind kind = Kind::kInvalidArgument;
  Severity severity = Severity::kError;
  std::string subject;  // Continues the kind: "on bytes [0, 4) of buffer #2".
  std::string summary;  // A clause of its own: "null was given as a stream".
  BufferOrigin origin;  // Of the buffer that those two name, if any.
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

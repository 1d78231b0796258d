// The file that MGPU_TRACE names, in the JSON form of the Trace Event Format.

#ifndef MGPU_RUNTIME_TRACE_TRACE_FILE_H_
#define MGPU_RUNTIME_TRACE_TRACE_FILE_H_

#include <sys/types.h>

#include <memory>
#include <string>
#include <string_view>

#include "runtime/result.h"
#include "support/descriptor.h"

namespace mgpu {

// Goes up when a field that docs/reference/formats.md lists changes its meaning
// or is dropped.
inline constexpr int kTraceVersion = 1;

// The file is whole JSON after every event, so a crash loses nothing. A stream
// gets the format's array form, which needs no closing bracket. Not
// thread-safe.
class TraceFile {
 public:
  // Replaces the file. `%p` in `path` stands for the process's number. If a
  // running process is writing to that file, "." and the number are added.
  static Result<std::unique_ptr<TraceFile>> Create(std::string path);

  // `event` is a JSON object. If it cannot be written, a warning is printed and
  // the trace ends before it. A forked child's events are dropped.
  void Add(std::string_view event);

 private:
  TraceFile(std::string path, Descriptor descriptor, bool is_stream);

  // Writes `text` over the closing brackets, and those after it.
  Status Extend(std::string_view text);

  const std::string path_;
  const Descriptor descriptor_;
  const bool is_stream_;
  const pid_t owner_;
  off_t end_ = 0;  // Where the closing brackets start.
  bool failed_ = false;
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_TRACE_TRACE_FILE_H_

// The rule for every file that a flag or a variable names as an output: it is
// no input, no other output, and not an existing file of another kind.

#ifndef MGPU_RUNTIME_REPORT_OUTPUT_FILE_H_
#define MGPU_RUNTIME_REPORT_OUTPUT_FILE_H_

#include <string>
#include <string_view>
#include <vector>

#include "runtime/options.h"
#include "runtime/result.h"
#include "support/descriptor.h"

namespace mgpu {

// How a writer's own files are known, whichever release wrote them.
struct FileKind {
  std::string_view name;  // With its article.
  // What they start with, white space aside. One that was cut short, or is
  // empty, has only a part of it.
  std::string_view start;
  // For a kind whose start does not tell: a test of the whole file.
  bool (*is_own)(std::string_view bytes) = nullptr;
};

inline constexpr FileKind kReportKind = {"a report of mgpu's",
                                         R"({"version":1,"kind":")"};
inline constexpr FileKind kTraceKind = {
    "a trace of mgpu's",
    R"({"version":1,"displayTimeUnit":"ns","traceEvents":[)"};
inline constexpr FileKind kScheduleLogKind = {"a schedule log",
                                              {"p\0\0\0\0\0\0\0", 8}};

// The files of one run. A `role` is what the user knows a file by, such as
// "--html" or "the program". An empty path names no file.
struct RunFiles {
  struct Input {
    std::string role;
    std::string path;
  };
  struct Output {
    std::string role;
    std::string path;
    FileKind kind;
  };

  std::vector<Input> inputs;
  std::vector<Output> outputs;
};

// Those that the library reads and writes under `options`.
RunFiles FilesOf(const Options& options);

// Fails if an output breaks the rule, under any of its names. A stream may be
// shared, and may hold anything. Changes no file.
Status CheckOutputs(const RunFiles& files);

// Whether `path` is only ever added to: a pipe, a device such as /dev/null, or
// the file to which standard output or standard error goes.
bool IsStream(const std::string& path);

// Opens or creates `path` with further `flags` of open(2), of which a stream
// ignores O_TRUNC. O_NONBLOCK holds for the opening alone, and makes a pipe
// with no reader an error instead of a hang. A failure leaves `errno`.
Descriptor OpenOutput(const std::string& path, int flags);

// Replaces a file, or adds to a stream.
Status WriteOutput(const std::string& path, std::string_view bytes);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_REPORT_OUTPUT_FILE_H_

// The file that MGPU_REPORT names.

#ifndef MGPU_RUNTIME_REPORT_REPORT_FILE_H_
#define MGPU_RUNTIME_REPORT_REPORT_FILE_H_

#include <string>
#include <string_view>
#include <utility>

#include "runtime/result.h"
#include "support/descriptor.h"

namespace mgpu {

// Opens the file anew for each line, so the program may close them all or
// change its directory.
class ReportFile {
 public:
  // Creates the file if it is missing, and fails if it cannot be written.
  static Result<ReportFile> Open(const std::string& path);

  // Adds a whole line or nothing, also beside other processes that do the same.
  Status AppendLine(std::string_view line) const;

 private:
  explicit ReportFile(std::string path) : path_(std::move(path)) {}

  Status Append(std::string_view bytes) const;

  std::string path_;
  Descriptor stream_;  // Keeps a pipe's reader from seeing the end early.
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_REPORT_REPORT_FILE_H_

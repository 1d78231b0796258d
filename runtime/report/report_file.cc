#include "runtime/report/report_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <tuple>

#include "runtime/report/output_file.h"
#include "support/descriptor.h"
#include "support/file.h"

namespace mgpu {

Result<ReportFile> ReportFile::Open(const std::string& path) {
  char directory[PATH_MAX];
  const bool relative =
      !path.starts_with('/') && getcwd(directory, sizeof directory) != nullptr;
  ReportFile file(relative ? Format("{}/{}", directory, path) : path);
  if (IsStream(path)) file.stream_ = OpenOutput(path, O_NONBLOCK);
  MGPU_RETURN_IF_ERROR(file.Append(""));
  return file;
}

Status ReportFile::AppendLine(std::string_view line) const {
  return Append(Format("{}\n", line));
}

Status ReportFile::Append(std::string_view bytes) const {
  const Descriptor file = OpenOutput(path_, O_APPEND | O_NONBLOCK);
  int error = errno;
  if (file.is_open()) {
    TEMP_FAILURE_RETRY(flock(file.get(), LOCK_EX));
    struct stat before = {};
    fstat(file.get(), &before);
    // A line that was cut short must not spoil the next.
    const bool in_a_line =
        !bytes.empty() && S_ISREG(before.st_mode) && before.st_size > 0 &&
        !ReadFile(path_, before.st_size - 1).value_or("\n").starts_with('\n');
    error = WriteAll(file.get(), Format("{}{}", in_a_line ? "\n" : "", bytes));
    if (error != 0) std::ignore = ftruncate(file.get(), before.st_size);
    flock(file.get(),
          LOCK_UN);  // A child forked meanwhile would keep the lock.
  }
  if (error != 0) return CannotDo("write the report", path_, error);
  return {};
}

}  // namespace mgpu

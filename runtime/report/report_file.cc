#include "runtime/report/report_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <tuple>

#include "runtime/descriptor.h"
#include "runtime/file.h"

namespace mgpu {

Result<ReportFile> ReportFile::Open(const std::string& path) {
  char directory[PATH_MAX];
  const bool relative =
      !path.starts_with('/') && getcwd(directory, sizeof directory) != nullptr;
  ReportFile file(relative ? Format("{}/{}", directory, path) : path);
  MGPU_RETURN_IF_ERROR(file.Append(""));
  return file;
}

Status ReportFile::AppendLine(std::string_view line) const {
  return Append(Format("{}\n", line));
}

Status ReportFile::Append(std::string_view bytes) const {
  // O_NONBLOCK makes a pipe with no reader an error instead of a hang.
  const Descriptor file(
      open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666));
  int error = errno;
  if (file.is_open()) {
    fcntl(file.get(), F_SETFL, O_APPEND);
    TEMP_FAILURE_RETRY(flock(file.get(), LOCK_EX));
    const off_t size = lseek(file.get(), 0, SEEK_END);
    error = WriteAll(file.get(), bytes);
    if (error != 0 && size >= 0) std::ignore = ftruncate(file.get(), size);
    flock(file.get(),
          LOCK_UN);  // A child forked meanwhile would keep the lock.
  }
  if (error != 0) return CannotDo("write the report", path_, error);
  return {};
}

}  // namespace mgpu

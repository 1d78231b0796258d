#include "runtime/trace/trace_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <tuple>
#include <utility>

#include "runtime/file.h"
#include "runtime/report/output.h"

namespace mgpu {
namespace {

constexpr std::string_view kClosing = "\n]}\n";

int OpenForWriting(const std::string& path) {
  // O_NONBLOCK makes a pipe with no reader an error instead of a hang.
  return open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
}

}  // namespace

Result<std::unique_ptr<TraceFile>> TraceFile::Create(std::string path) {
  const std::string process = Format("{}", getpid());
  if (const size_t at = path.find("%p"); at != std::string::npos)
    path.replace(at, 2, process);
  int descriptor = OpenForWriting(path);
  if (descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) != 0 &&
      errno == EWOULDBLOCK) {
    close(descriptor);
    path += '.' + process;
    descriptor = OpenForWriting(path);
  }
  if (descriptor < 0) return CannotDo("write the trace", path, errno);
  std::ignore = ftruncate(descriptor, 0);
  std::unique_ptr<TraceFile> file(new TraceFile(std::move(path), descriptor));
  file->Add(Format(
      R"({{"version":{},"displayTimeUnit":"ns","traceEvents":[)"
      "\n"
      R"({{"ph":"M","name":"process_name","pid":1,"args":{{"name":"mgpu"}}}})",
      kTraceVersion));
  return file;
}

TraceFile::TraceFile(std::string path, int descriptor)
    : path_(std::move(path)), descriptor_(descriptor), owner_(getpid()) {}

TraceFile::~TraceFile() { close(descriptor_); }

void TraceFile::Add(std::string_view event) {
  if (failed_ || getpid() != owner_) return;
  const Status written = Extend(Format("{}{}", end_ == 0 ? "" : ",\n", event));
  if (written) return;
  failed_ = true;
  // The brackets fitted here before, so they do again.
  if (end_ > 0 && Extend(""))
    std::ignore = ftruncate(descriptor_, end_ + kClosing.size());
  PrintToStderr(
      Format("mgpu: warning: {}; it ends here\n", written.error().message));
}

Status TraceFile::Extend(std::string_view text) {
  const int error = lseek(descriptor_, end_, SEEK_SET) < 0
                        ? errno
                        : WriteAll(descriptor_, Format("{}{}", text, kClosing));
  if (error != 0) return CannotDo("write the trace", path_, error);
  end_ += text.size();
  return {};
}

}  // namespace mgpu

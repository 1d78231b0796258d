#include "runtime/trace/trace_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <tuple>
#include <utility>

#include "runtime/report/output.h"
#include "runtime/report/output_file.h"
#include "support/file.h"

namespace mgpu {
namespace {

constexpr std::string_view kClosing = "\n]}\n";

// Only here is the name known that a process's number is part of.
Result<Descriptor> Open(const std::string& path) {
  MGPU_RETURN_IF_ERROR(
      CheckOutputs({.outputs = {{"MGPU_TRACE", path, kTraceKind}}}));
  Descriptor file = OpenOutput(path, O_NONBLOCK);
  if (!file.is_open()) return CannotDo("write the trace", path, errno);
  return file;
}

}  // namespace

Result<std::unique_ptr<TraceFile>> TraceFile::Create(std::string path) {
  const std::string process = Format("{}", getpid());
  if (const size_t at = path.find("%p"); at != std::string::npos)
    path.replace(at, 2, process);
  MGPU_ASSIGN_OR_RETURN(Descriptor descriptor, Open(path));
  const bool is_stream = IsStream(path);
  if (!is_stream) {
    if (flock(descriptor.get(), LOCK_EX | LOCK_NB) != 0 &&
        errno == EWOULDBLOCK) {
      path += '.' + process;
      MGPU_ASSIGN_OR_RETURN(descriptor, Open(path));
    }
    std::ignore = ftruncate(descriptor.get(), 0);
  }
  std::unique_ptr<TraceFile> file(
      new TraceFile(std::move(path), std::move(descriptor), is_stream));
  file->Add(Format(
      "{}\n"
      R"({{"ph":"M","name":"process_name","pid":1,"args":{{"name":"mgpu"}}}})",
      is_stream
          ? "["
          : Format(R"({{"version":{},"displayTimeUnit":"ns","traceEvents":[)",
                   kTraceVersion)));
  return file;
}

TraceFile::TraceFile(std::string path, Descriptor descriptor, bool is_stream)
    : path_(std::move(path)),
      descriptor_(std::move(descriptor)),
      is_stream_(is_stream),
      owner_(getpid()) {}

void TraceFile::Add(std::string_view event) {
  if (failed_ || getpid() != owner_) return;
  const Status written = Extend(Format("{}{}", end_ == 0 ? "" : ",\n", event));
  if (written) return;
  failed_ = true;
  // The brackets fitted here before, so they do again.
  if (!is_stream_ && end_ > 0 && Extend(""))
    std::ignore = ftruncate(descriptor_.get(), end_ + kClosing.size());
  PrintToStderr(
      Format("mgpu: warning: {}; it ends here\n", written.error().message));
}

Status TraceFile::Extend(std::string_view text) {
  const int file = descriptor_.get();
  const int error =
      !is_stream_ && lseek(file, end_, SEEK_SET) < 0
          ? errno
          : WriteAll(file, Format("{}{}", text, is_stream_ ? "" : kClosing));
  if (error != 0) return CannotDo("write the trace", path_, error);
  end_ += text.size();
  return {};
}

}  // namespace mgpu

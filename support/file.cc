#include "support/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>

#include "support/descriptor.h"
#include "support/format.h"
#include "support/text.h"

namespace mgpu {
namespace {

FileResult<std::string> Read(const std::string& path, size_t offset,
                             size_t most_mib) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open() ||
      (offset > 0 && lseek(file.get(), offset, SEEK_SET) < 0)) {
    return tl::unexpected(FileError::Of("read", path, errno));
  }
  std::string bytes;
  // On the heap, since this may run on a small stack of the user's.
  std::string buffer(size_t{1} << 16, '\0');
  // A signal ends the read, so that Ctrl-C ends a wait for a pipe or a
  // terminal.
  while (const ssize_t size = read(file.get(), buffer.data(), buffer.size())) {
    if (size < 0) return tl::unexpected(FileError::Of("read", path, errno));
    if (bytes.size() + size > most_mib << 20) {
      return tl::unexpected(FileError{
          EFBIG, Format("{} is larger than {} MiB", Quote(path), most_mib)});
    }
    bytes.append(buffer, 0, size);
  }
  return bytes;
}

}  // namespace

FileResult<std::string> ReadFile(const std::string& path, size_t offset) {
  return Read(path, offset, /*most_mib=*/2048);
}

FileResult<std::string> ReadTextFile(const std::string& path) {
  return Read(path, 0, /*most_mib=*/256).map(DecodeText);
}

FileResult<void> WriteFile(const std::string& path, std::string_view bytes) {
  const Descriptor file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  const int error = file.is_open() ? WriteAll(file.get(), bytes) : errno;
  if (error != 0) return tl::unexpected(FileError::Of("write", path, error));
  return {};
}

int WriteAll(int descriptor, std::string_view bytes) {
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGPIPE);
  sigaddset(&fatal, SIGXFSZ);
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &fatal, &before);
  int error = 0;
  while (!bytes.empty() && error == 0) {
    const ssize_t written =
        TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (written < 0) {
      error = errno;
    } else {
      bytes.remove_prefix(written);
    }
  }
  if (error == EPIPE || error == EFBIG) {
    constexpr timespec kNow = {};
    // Discards the signal that came with it.
    sigtimedwait(&fatal, nullptr, &kNow);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error;
}

FileError FileError::Of(std::string_view verb, const std::string& path,
                        int number) {
  return {number,
          Format("cannot {} {}: {}", verb, Quote(path), std::strerror(number))};
}

}  // namespace mgpu

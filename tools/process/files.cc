#include "tools/process/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "runtime/text.h"
#include "tools/process/descriptor.h"
#include "tools/process/failure.h"

namespace mgpu::tools {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLargestFile = size_t{2} << 30;

Failure CannotDo(std::string_view verb, const std::string& path, int error) {
  return Fail(error == ENOSPC ? kToolFailed : kWrongUsage, "cannot {} {}: {}",
              verb, Quote(path), std::strerror(error));
}

Status Write(const std::string& path, std::string_view bytes, int flags) {
  const Descriptor file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666));
  if (!file.is_open() || !file.WriteAll(bytes)) {
    return CannotDo("write", path, errno);
  }
  return {};
}

}  // namespace

Result<std::string> ReadFile(const std::string& path, size_t offset) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open() ||
      (offset > 0 && lseek(file.get(), offset, SEEK_SET) < 0)) {
    return CannotDo("read", path, errno);
  }
  std::string bytes;
  std::array<char, 1 << 16> buffer;
  while (const ssize_t size = read(file.get(), buffer.data(), buffer.size())) {
    if (size < 0) return CannotDo("read", path, errno);
    if (bytes.size() + size > kLargestFile) {
      return Fail(kWrongUsage, "{} is larger than 2 GiB", Quote(path));
    }
    bytes.append(buffer.data(), size);
  }
  return bytes;
}

Status WriteFile(const std::string& path, std::string_view bytes) {
  return Write(path, bytes, O_TRUNC);
}

Status AppendToFile(const std::string& path, std::string_view bytes) {
  return Write(path, bytes, O_APPEND);
}

Status MakeDirectory(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) return CannotDo("make the directory", path, error.value());
  return {};
}

Status MakeSymlink(const std::string& target, const std::string& link) {
  if (symlink(target.c_str(), link.c_str()) != 0) {
    return CannotDo("make the link", link, errno);
  }
  return {};
}

bool IsFile(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool IsExecutable(const std::string& path) {
  return IsFile(path) && access(path.c_str(), X_OK) == 0;
}

std::vector<std::string> ListDirectory(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(path, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::string AbsolutePath(const std::string& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  return error ? path : absolute.string();
}

std::string RealPath(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(AbsolutePath(path), error);
  return error ? path : real.string();
}

std::string DirectoryOf(const std::string& path) {
  return fs::path(path).parent_path();
}

std::string BaseName(const std::string& path) {
  return fs::path(path).filename();
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::optional<std::string> FindProgram(const std::string& name,
                                       std::string search_path) {
  if (name.find('/') != std::string::npos) return name;
  if (search_path.empty()) search_path = Variable("PATH");
  if (search_path.empty()) search_path = "/usr/local/bin:/usr/bin:/bin";
  for (const std::string_view directory : Split(search_path, ':')) {
    std::string path =
        Format("{}/{}", directory.empty() ? "." : directory, name);
    if (IsExecutable(path)) return path;
  }
  return std::nullopt;
}

Result<TemporaryDirectory> TemporaryDirectory::Create() {
  for (const std::string& parent :
       {Variable("TEST_TMPDIR"), Variable("TMPDIR"), std::string("/tmp")}) {
    if (parent.empty()) continue;
    std::string path = AbsolutePath(parent) + "/mgpu.XXXXXX";
    // The dynamic loader splits its lists at these, and expands `$`.
    if (path.find_first_of(" :;$") != std::string::npos) continue;
    if (mkdtemp(path.data()) != nullptr) {
      return TemporaryDirectory(std::move(path));
    }
  }
  return Fail(kToolFailed, "cannot make a temporary directory in /tmp: {}",
              std::strerror(errno));
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  if (!path_.empty()) fs::remove_all(path_, ignored);
}

}  // namespace mgpu::tools

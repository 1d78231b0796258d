// Files and paths, with failures that name them.

#ifndef MGPU_TOOLS_PROCESS_FILES_H_
#define MGPU_TOOLS_PROCESS_FILES_H_

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/result.h"

namespace mgpu::tools {

// Reads from `offset` to the end; a pipe is read until it closes. Fails past
// 2 GiB.
Result<std::string> ReadFile(const std::string& path, size_t offset = 0);
Status WriteFile(const std::string& path, std::string_view bytes);
// In one write, so that processes may share the file.
Status AppendToFile(const std::string& path, std::string_view bytes);
// Makes missing parents too. The directory may exist already.
Status MakeDirectory(const std::string& path);
Status MakeSymlink(const std::string& target, const std::string& link);

// These follow symbolic links.
bool IsFile(const std::string& path);
bool IsExecutable(const std::string& path);

// The sorted names in a directory; none if it cannot be read.
std::vector<std::string> ListDirectory(const std::string& path);

std::string AbsolutePath(const std::string& path);
// Absolute, and without symbolic links as far as the path exists.
std::string RealPath(const std::string& path);
std::string DirectoryOf(const std::string& path);
std::string BaseName(const std::string& path);

// The variable's value, or an empty string.
std::string Variable(const char* name);

// Looks for a program as a shell does, on `search_path` or else on PATH.
std::optional<std::string> FindProgram(const std::string& name,
                                       std::string search_path = "");

// A new private directory, removed with all that it holds on destruction. Its
// path is absolute and may stand in PATH, LD_PRELOAD and the like.
class TemporaryDirectory {
 public:
  static Result<TemporaryDirectory> Create();

  TemporaryDirectory(TemporaryDirectory&& other) noexcept
      : path_(std::exchange(other.path_, "")) {}
  TemporaryDirectory& operator=(TemporaryDirectory&&) = delete;
  ~TemporaryDirectory();

  const std::string& path() const { return path_; }
  std::string File(std::string_view name) const {
    return path_ + "/" + std::string(name);
  }

 private:
  explicit TemporaryDirectory(std::string path) : path_(std::move(path)) {}

  std::string path_;
};

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROCESS_FILES_H_

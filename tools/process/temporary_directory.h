// A directory that lasts as long as an object.

#ifndef MGPU_TOOLS_PROCESS_TEMPORARY_DIRECTORY_H_
#define MGPU_TOOLS_PROCESS_TEMPORARY_DIRECTORY_H_

#include <string>
#include <string_view>
#include <utility>

#include "runtime/result.h"

namespace mgpu::tools {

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

#endif  // MGPU_TOOLS_PROCESS_TEMPORARY_DIRECTORY_H_

#include "tools/process/temporary_directory.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "tools/process/environment.h"
#include "tools/process/failure.h"
#include "tools/process/files.h"

namespace mgpu::tools {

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
  return Fail(
      kToolFailed,
      "cannot make a temporary directory in /tmp: {}\nSet TMPDIR to a writable "
      "directory whose path has no space, colon, semicolon or dollar sign.",
      std::strerror(errno));
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

}  // namespace mgpu::tools

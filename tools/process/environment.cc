#include "tools/process/environment.h"

#include <cstdlib>

#include "support/format.h"
#include "support/text.h"
#include "tools/process/files.h"

namespace mgpu::tools {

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

}  // namespace mgpu::tools

#include "runtime/report/source_file.h"

#include <sys/stat.h>

#include "support/file.h"

namespace mgpu {

std::string ReadSourceFile(const std::string& path) {
  struct stat status;
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return "";
  return ReadTextFile(path).value_or("");
}

}  // namespace mgpu

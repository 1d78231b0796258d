#include "runtime/report/source_file.h"

#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "runtime/text.h"

namespace mgpu {

Result<std::string> ReadTextFile(const std::string& path) {
  constexpr size_t kLargest = size_t{256} << 20;
  const auto fail = [&](int error) {
    return Fail(Kind::kInvalidArgument, "cannot read {}: {}", Quote(path),
                std::strerror(error));
  };
  const std::unique_ptr<FILE, int (*)(FILE*)> file(
      std::fopen(path.c_str(), "re"), std::fclose);
  if (file == nullptr) return fail(errno);
  std::string text;
  char chunk[4096];
  while (const size_t got = std::fread(chunk, 1, sizeof chunk, file.get())) {
    if (text.size() + got > kLargest) return fail(EFBIG);
    text.append(chunk, got);
  }
  if (std::ferror(file.get()) != 0) return fail(errno);
  return std::string(WithoutByteOrderMark(text));
}

std::string ReadSourceFile(const std::string& path) {
  struct stat status;
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return "";
  return ReadTextFile(path).value_or("");
}

}  // namespace mgpu

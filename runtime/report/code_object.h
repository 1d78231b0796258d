// Finds the ELF file behind a code address.

#ifndef MGPU_RUNTIME_REPORT_CODE_OBJECT_H_
#define MGPU_RUNTIME_REPORT_CODE_OBJECT_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace mgpu {

struct CodeAddress {
  // A path under /proc by which another process can read the file. It needs no
  // quoting, and lasts even if the file is deleted.
  std::string file;
  uint64_t offset = 0;  // The address as the file's own tables have it.
  std::string name;     // The file's base name. Empty for just-in-time code.
};

// Keeps each file that it finds open. Not thread-safe.
class CodeObjects {
 public:
  std::optional<CodeAddress> Find(const void* address);

 private:
  std::optional<CodeAddress> FindLoaded(const void* address);
  std::optional<CodeAddress> FindJustInTime(const void* address);

  std::map<const void*, int> descriptors_;  // By the image's start in memory.
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_REPORT_CODE_OBJECT_H_

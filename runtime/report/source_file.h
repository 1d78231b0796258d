// Reads the user's text files.

#ifndef MGPU_RUNTIME_REPORT_SOURCE_FILE_H_
#define MGPU_RUNTIME_REPORT_SOURCE_FILE_H_

#include <cstdint>
#include <string>

#include "runtime/result.h"

namespace mgpu {

// The file's text without a byte-order mark. Fails, naming the path, if it
// cannot be read or holds more than 256 MiB.
Result<std::string> ReadTextFile(const std::string& path);

// Lines `first` to `last` of a regular file, counted from 1 and joined with LF.
// Lines that are not there are left out.
std::string SourceLines(const std::string& path, uint32_t first, uint32_t last);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_REPORT_SOURCE_FILE_H_

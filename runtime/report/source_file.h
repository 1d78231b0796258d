// Reads the user's text files.

#ifndef MGPU_RUNTIME_REPORT_SOURCE_FILE_H_
#define MGPU_RUNTIME_REPORT_SOURCE_FILE_H_

#include <string>

#include "runtime/result.h"

namespace mgpu {

// The file's text without a byte-order mark. Fails, naming the path, if it
// cannot be read or holds more than 256 MiB.
Result<std::string> ReadTextFile(const std::string& path);

// The text of a file that debug information names. Empty unless that is a
// regular file that can be read: reading a pipe could hang.
std::string ReadSourceFile(const std::string& path);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_REPORT_SOURCE_FILE_H_

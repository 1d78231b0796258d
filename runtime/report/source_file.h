// Reads the user's sources, to quote them.

#ifndef MGPU_RUNTIME_REPORT_SOURCE_FILE_H_
#define MGPU_RUNTIME_REPORT_SOURCE_FILE_H_

#include <string>

namespace mgpu {

// The text of a file that debug information names. Empty unless that is a
// regular file that can be read: reading a pipe could hang.
std::string ReadSourceFile(const std::string& path);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_REPORT_SOURCE_FILE_H_

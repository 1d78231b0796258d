// The user's own kernels as cases.

#ifndef MGPU_TOOLS_DIFF_FILE_SUITE_H_
#define MGPU_TOOLS_DIFF_FILE_SUITE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/result.h"
#include "tools/diff/case.h"

namespace mgpu::tools::diff {

// As the command line gives them.
struct FileOptions {
  std::string path;  // Of PTX text.
  std::string grid = "1";
  std::string block = "256";
  uint32_t shared_bytes = 0;
  // One for each parameter: TYPE=VALUE, or a buffer as TYPE[COUNT] (random),
  // TYPE[COUNT]=VALUE or TYPE[]=@FILE.
  std::vector<std::string> arguments;
  double tolerance = 0;  // Both relative and absolute.
};

// One case for each kernel of the file whose name contains `only`. Fails if the
// file is malformed, or the arguments do not fit such a kernel.
Result<Suite> FileSuite(const FileOptions& options, const std::string& only,
                        uint64_t seed);

}  // namespace mgpu::tools::diff

#endif  // MGPU_TOOLS_DIFF_FILE_SUITE_H_

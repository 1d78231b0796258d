// Where the mgpu command's own files are.

#ifndef MGPU_TOOLS_PROGRAM_INSTALLATION_H_
#define MGPU_TOOLS_PROGRAM_INSTALLATION_H_

#include <string>

#include "runtime/result.h"

namespace mgpu::tools {

// Absolute paths.
struct Installation {
  std::string command;
  std::string library;
  std::string hooks;
  std::string launcher;
  std::string redirect;
};

// Looks beside this executable, as a prefix or Bazel's outputs lay files out.
Result<Installation> FindInstallation();

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROGRAM_INSTALLATION_H_

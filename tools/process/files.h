// Paths and directories, with failures that name them.

#ifndef MGPU_TOOLS_PROCESS_FILES_H_
#define MGPU_TOOLS_PROCESS_FILES_H_

#include <string>
#include <vector>

#include "runtime/result.h"

namespace mgpu::tools {

// Makes missing parents too. The directory may exist already.
Status MakeDirectory(const std::string& path);
Status MakeSymlink(const std::string& target, const std::string& link);

// These follow symbolic links.
bool IsFile(const std::string& path);
bool IsExecutable(const std::string& path);

// The sorted names in a directory; none if it cannot be read.
std::vector<std::string> ListDirectory(const std::string& path);

std::string AbsolutePath(const std::string& path);
// Absolute, and without symbolic links as far as the path exists.
std::string RealPath(const std::string& path);
std::string DirectoryOf(const std::string& path);
std::string BaseName(const std::string& path);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROCESS_FILES_H_

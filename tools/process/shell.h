// Words as a POSIX shell reads and writes them. Nothing here runs a shell.

#ifndef MGPU_TOOLS_PROCESS_SHELL_H_
#define MGPU_TOOLS_PROCESS_SHELL_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/result.h"

namespace mgpu::tools {

// A line that gives exactly these words when it is pasted into a shell.
std::string ShellLine(std::span<const std::string> words);

// Splits at white space, honouring quotes and backslashes. Expands nothing.
Result<std::vector<std::string>> ShellWords(std::string_view line);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROCESS_SHELL_H_

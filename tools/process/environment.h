// Environment variables, and the search of PATH.

#ifndef MGPU_TOOLS_PROCESS_ENVIRONMENT_H_
#define MGPU_TOOLS_PROCESS_ENVIRONMENT_H_

#include <map>
#include <optional>
#include <string>

namespace mgpu::tools {

using Environment = std::map<std::string, std::string>;

// The variable's value, or an empty string.
std::string Variable(const char* name);

// Looks for a program as a shell does, on `search_path` or else on PATH.
std::optional<std::string> FindProgram(const std::string& name,
                                       std::string search_path = "");

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROCESS_ENVIRONMENT_H_

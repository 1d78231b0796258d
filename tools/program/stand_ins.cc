#include "tools/program/stand_ins.h"

#include "support/file.h"
#include "tools/process/failure.h"
#include "tools/process/shell.h"

namespace mgpu::tools {
namespace {

// ptxas: -arch CHIP IN.ptx -o OUT ...
// fatbinary: --image3=kind=ptx,sm=80,file=IN ... --create OUT
std::string InputOf(std::span<const std::string> arguments) {
  constexpr std::string_view kFile = ",file=";
  for (const std::string& argument : arguments) {
    const size_t file = argument.find(kFile);
    if (argument.starts_with("--image3=kind=ptx,") &&
        file != std::string::npos) {
      return argument.substr(file + kFile.size());
    }
    if (!argument.starts_with('-') && argument.ends_with(".ptx")) {
      return argument;
    }
  }
  return "";
}

std::string OutputOf(std::span<const std::string> arguments) {
  for (size_t i = 0; i + 1 < arguments.size(); ++i) {
    if (arguments[i] == "-o" || arguments[i] == "--create") {
      return arguments[i + 1];
    }
  }
  return "";
}

}  // namespace

Status RunStandIn(std::string_view name,
                  std::span<const std::string> arguments) {
  const std::string input = InputOf(arguments);
  const std::string output = OutputOf(arguments);
  if (input.empty() || output.empty()) {
    return Fail(
        kUnavailable,
        "the stand-in for {} only copies PTX to an output, and finds no "
        "such files in: {}",
        name, ShellLine(arguments));
  }
  MGPU_ASSIGN_OR_RETURN(const std::string ptx, ReadFile(input));
  MGPU_RETURN_IF_ERROR(WriteFile(output, ptx + '\0'));
  return {};
}

}  // namespace mgpu::tools

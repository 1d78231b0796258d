#include "tools/mlir/tool_runner.h"

#include <cstdio>

#include "support/text.h"
#include "tools/process/failure.h"
#include "tools/process/files.h"
#include "tools/process/process.h"
#include "tools/process/shell.h"

namespace mgpu::tools {
namespace {

// `convert-vector-to-llvm` prints this as an error for each GPU address space,
// and succeeds. `convert-gpu-to-nvvm` then lowers what it left.
constexpr std::string_view kHarmless =
    "<unknown>:0: error: conversion of memref memory space #gpu.address_space";

void PrintDiagnostics(const Outcome& outcome, std::string_view input_name) {
  for (const std::string_view line : Lines(outcome.err)) {
    if (outcome.ok() && line.starts_with(kHarmless)) continue;
    const std::string text = input_name.empty()
                                 ? std::string(line)
                                 : Replace(line, "<stdin>", input_name);
    std::fprintf(stderr, "%s\n", Printable(text).c_str());
  }
}

}  // namespace

Result<std::string> ToolRunner::Run(std::vector<std::string> arguments,
                                    std::string_view input,
                                    std::string_view input_name) const {
  if (verbose) std::fprintf(stderr, "+ %s\n", ShellLine(arguments).c_str());
  const std::string tool = BaseName(arguments.front());
  MGPU_ASSIGN_OR_RETURN(
      Outcome outcome,
      tools::Run({std::move(arguments), environment}, {.input = input}));
  PrintDiagnostics(outcome, input_name);
  if (!outcome.ok())
    return Fail(kToolFailed, "{} {}", tool, outcome.Describe());
  return std::move(outcome.out);
}

}  // namespace mgpu::tools

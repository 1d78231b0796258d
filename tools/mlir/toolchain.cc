#include "tools/mlir/toolchain.h"

#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/result.h"
#include "support/number.h"
#include "support/text.h"
#include "tools/process/environment.h"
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

std::string InstallAdvice(int version) {
  return Format(
      "On Debian or Ubuntu: apt install mlir-{0}-tools libmlir-{0} llvm-{0} "
      "binutils. From conda-forge: mlir and llvm-tools. --mlir=DIR names an "
      "installation elsewhere.",
      version);
}

// The number that follows the first `marker` in `text`, or 0.
int NumberAfter(std::string_view text, std::string_view marker) {
  const size_t at = text.find(marker);
  if (at == std::string_view::npos) return 0;
  return LeadingNumber(text.substr(at + marker.size()));
}

Result<int> VersionOf(const std::string& mlir_opt) {
  // Debian's paths tell the version, which saves starting a process.
  constexpr std::string_view kDebianPrefix = "/usr/lib/llvm-";
  if (mlir_opt.starts_with(kDebianPrefix)) {
    return NumberAfter(mlir_opt, kDebianPrefix);
  }
  MGPU_ASSIGN_OR_RETURN(const Outcome outcome, Run({{mlir_opt, "--version"}}));
  const int version = NumberAfter(outcome.out, "LLVM version ");
  if (version == 0) {
    return Fail(kUnavailable, "{} --version names no LLVM version; it {}\n{}",
                Quote(mlir_opt), outcome.Describe(), Trim(outcome.err));
  }
  return version;
}

std::optional<std::string> FindVersioned(std::string_view tool, int version) {
  if (auto path = FindProgram(Format("{}-{}", tool, version))) return path;
  return FindProgram(std::string(tool),
                     Format("/usr/lib/llvm-{}/bin", version));
}

// Without a development package, only names with a version exist.
std::vector<std::string> SupportLibraries(const std::string& mlir_opt) {
  const std::string directory = DirectoryOf(DirectoryOf(mlir_opt)) + "/lib";
  const std::vector<std::string> names = ListDirectory(directory);
  std::vector<std::string> libraries;
  for (const std::string_view library :
       {"libmlir_runner_utils.so", "libmlir_c_runner_utils.so",
        "libmlir_async_runtime.so"}) {
    const auto name = std::ranges::lower_bound(names, library);
    if (name != names.end() && name->starts_with(library)) {
      libraries.push_back(directory + "/" + *name);
    }
  }
  return libraries;
}

// The variables are those that MLIR itself reads.
std::optional<std::string> FindCudaToolkit() {
  for (const char* variable : {"CUDA_ROOT", "CUDA_HOME", "CUDA_PATH"}) {
    std::string root = Variable(variable);
    if (!root.empty() && IsFile(root + "/nvvm/libdevice/libdevice.10.bc")) {
      return root;
    }
  }
  return std::nullopt;
}

Result<Toolchain> ToolchainAround(const std::string& mlir_opt) {
  Toolchain toolchain = {.mlir_opt = mlir_opt,
                         .cuda_toolkit = FindCudaToolkit()};
  MGPU_ASSIGN_OR_RETURN(toolchain.version, VersionOf(mlir_opt));
  if (toolchain.version < kOldestMlir) {
    return Fail(kUnavailable, "{} is MLIR {}; mgpu needs {} or later\n{}",
                Quote(mlir_opt), toolchain.version, kOldestMlir,
                InstallAdvice(kNewestMlir));
  }
  std::vector<std::string> missing;
  const auto companion = [&](const std::string& tool) {
    std::optional<std::string> path = FindProgram(tool, DirectoryOf(mlir_opt));
    if (!path) path = FindVersioned(tool, toolchain.version);
    if (!path) missing.push_back(tool);
    return path.value_or("");
  };
  toolchain.mlir_translate = companion("mlir-translate");
  toolchain.opt = companion("opt");
  toolchain.llc = companion("llc");
  const std::string linker_path =
      Format("{}:{}:/usr/bin", Variable("PATH"), DirectoryOf(mlir_opt));
  std::optional<std::string> linker = FindProgram("ld", linker_path);
  if (!linker) linker = FindProgram("ld.lld", linker_path);
  if (!linker) missing.emplace_back("a linker (ld)");
  toolchain.linker = linker.value_or("");

  toolchain.support_libraries = SupportLibraries(mlir_opt);
  for (const std::string& other : InstalledMlirs()) {
    if (!toolchain.support_libraries.empty()) break;
    toolchain.support_libraries = SupportLibraries(other);
  }
  if (toolchain.support_libraries.empty()) {
    missing.emplace_back("libmlir_runner_utils.so");
  }
  if (!missing.empty()) {
    return Fail(kUnavailable, "MLIR {} ({}) lacks {}\n{}", toolchain.version,
                Quote(mlir_opt), Join(missing, ", "),
                InstallAdvice(toolchain.version));
  }
  return toolchain;
}

Result<Toolchain> ToolchainAt(const std::string& place) {
  for (const char* suffix : {"/bin/mlir-opt", "/mlir-opt", ""}) {
    if (IsExecutable(place + suffix)) {
      return ToolchainAround(RealPath(place + suffix));
    }
  }
  return Fail(kWrongUsage,
              "{} is neither a version of MLIR, such as {}, nor a directory "
              "that holds mlir-opt",
              Quote(place), kNewestMlir);
}

}  // namespace

Result<std::string> Toolchain::Run(std::vector<std::string> arguments,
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

std::vector<std::string> InstalledMlirs() {
  std::vector<std::string> found;
  const auto add = [&](const std::optional<std::string>& path) {
    if (path && std::ranges::count(found, RealPath(*path)) == 0) {
      found.push_back(RealPath(*path));
    }
  };
  add(FindProgram("mlir-opt"));
  for (int version = kNewestMlir; version >= kOldestMlir; --version) {
    add(FindVersioned("mlir-opt", version));
  }
  return found;
}

Result<Toolchain> FindToolchain(std::string choice) {
  if (choice.empty()) choice = Variable("MGPU_MLIR");
  if (choice.find_first_not_of("0123456789") != std::string::npos) {
    return ToolchainAt(choice);
  }
  const int wanted = LeadingNumber(choice);
  std::optional<Error> first_error;
  for (const std::string& mlir_opt : InstalledMlirs()) {
    if (!choice.empty() && VersionOf(mlir_opt).value_or(-1) != wanted) continue;
    Result<Toolchain> toolchain = ToolchainAround(mlir_opt);
    if (toolchain) return toolchain;
    if (!first_error) first_error = toolchain.error();
  }
  if (first_error) return Failure(*first_error);
  return Fail(
      kUnavailable, "MLIR {} is not installed\n{}",
      choice.empty() ? Format("{} to {}", kOldestMlir, kNewestMlir) : choice,
      InstallAdvice(wanted < kOldestMlir || wanted > kNewestMlir ? kNewestMlir
                                                                 : wanted));
}

std::optional<std::string> FindSymbolizer(const std::string& directory) {
  const std::string tool = "llvm-symbolizer";
  std::optional<std::string> path;
  if (!directory.empty()) path = FindProgram(tool, directory);
  for (int version = kNewestMlir; !path && version >= kOldestMlir; --version) {
    path = FindVersioned(tool, version);
  }
  return path ? path : FindProgram(tool);
}

}  // namespace mgpu::tools

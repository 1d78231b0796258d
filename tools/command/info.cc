#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#include "mgpu/extensions.h"
#include "runtime/image/ptxas.h"
#include "support/text.h"
#include "tools/command/subcommands.h"
#include "tools/mlir/toolchain.h"
#include "tools/process/failure.h"
#include "tools/process/files.h"
#include "tools/program/installation.h"

namespace mgpu::tools {
namespace {

void PrintSection(std::string_view title, std::string_view text) {
  std::puts(Format("{}:\n  {}", title, Join(Lines(text), "\n  ")).c_str());
}

Result<std::string> DescribeBackends(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  void* describe =
      handle == nullptr ? nullptr : dlsym(handle, "mgpuDescribeBackends");
  if (describe == nullptr) return Fail(kUnavailable, "{}", dlerror());
  return reinterpret_cast<decltype(&mgpuDescribeBackends)>(describe)();
}

std::string DescribeToolchain(const Toolchain& toolchain) {
  std::string text = Format(
      "version {}: {}\nsupport libraries: {}\nlinker: {}\nsymbolizer: {}\n",
      toolchain.version, toolchain.mlir_opt,
      DirectoryOf(toolchain.support_libraries.front()), toolchain.linker,
      FindSymbolizer(DirectoryOf(toolchain.llc))
          .value_or("none, so findings have no source lines for the host"));
  for (const std::string& other : InstalledMlirs()) {
    if (other != toolchain.mlir_opt) {
      text += Format("also installed (see --mlir): {}\n", other);
    }
  }
  return text;
}

std::string DescribeMath(const Toolchain& toolchain) {
  if (toolchain.cuda_toolkit) {
    return Format("libdevice, from the CUDA Toolkit in {}",
                  *toolchain.cuda_toolkit);
  }
  return "the host's math library, which the simulator calls for __nv_* "
         "functions\nFor libdevice, which a real GPU needs, set CUDA_HOME to a "
         "CUDA Toolkit.";
}

std::string DescribeRegisterCheck() {
  if (const std::optional<std::string> ptxas = FindPtxas()) {
    return Format("counted by {}", *ptxas);
  }
  return "not checked, since there is no ptxas\nTo have a block with too many "
         "registers refused, set CUDA_HOME to a CUDA Toolkit.";
}

}  // namespace

Result<int> InfoCommand(const Environment& settings, const std::string& mlir) {
  MGPU_ASSIGN_OR_RETURN(const Installation installation, FindInstallation());
  const Result<Toolchain> toolchain = FindToolchain(mlir);
  if (!toolchain && toolchain.error().kind == kWrongUsage) {
    return Failure(toolchain.error());
  }
  for (const auto& [name, value] : settings) {
    setenv(name.c_str(), value.c_str(), /*overwrite=*/1);
  }
  MGPU_ASSIGN_OR_RETURN(const std::string backends,
                        DescribeBackends(installation.library));
  PrintSection("Library", installation.library);
  PrintSection("Backends", backends);
  PrintSection("MLIR", toolchain ? DescribeToolchain(*toolchain)
                                 : toolchain.error().message);
  if (toolchain) PrintSection("Math in kernels", DescribeMath(*toolchain));
  PrintSection("Registers of kernels", DescribeRegisterCheck());
  return 0;
}

}  // namespace mgpu::tools

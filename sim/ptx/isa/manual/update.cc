// Rewrites the tables of docs/reference/instructions.md.
// Run it with `bazel run`.

#include <cstdio>
#include <string>

#include "runtime/result.h"
#include "sim/ptx/isa/manual/table.h"
#include "support/file.h"
#include "tools/process/environment.h"

int main() {
  namespace ptx = mgpu::sim::ptx;
  namespace tools = mgpu::tools;
  const std::string path =
      tools::Variable("BUILD_WORKSPACE_DIRECTORY") + "/" + ptx::kManualPath;
  const mgpu::Status written = [&]() -> mgpu::Status {
    MGPU_ASSIGN_OR_RETURN(std::string page, mgpu::ReadFile(path));
    MGPU_ASSIGN_OR_RETURN(page, ptx::WithCurrentTables(page));
    MGPU_RETURN_IF_ERROR(mgpu::WriteFile(path, page));
    return {};
  }();
  if (!written) std::fprintf(stderr, "%s\n", written.error().message.c_str());
  return written ? 0 : 1;
}

// Rewrites the tables of docs/reference/instructions.md.
// Run it with `bazel run`.

#include <cstdio>
#include <string>

#include "runtime/result.h"
#include "sim/ptx/isa/manual/table.h"
#include "support/file.h"
#include "tools/process/environment.h"

int main() {
  namespace exec = mgpu::sim::exec;
  namespace tools = mgpu::tools;
  const std::string path =
      tools::Variable("BUILD_WORKSPACE_DIRECTORY") + "/" + exec::kManualPath;
  const mgpu::Status written = mgpu::ReadFile(path)
                                   .and_then(exec::WithCurrentTables)
                                   .and_then([&](const std::string& page) {
                                     return mgpu::WriteFile(path, page);
                                   });
  if (!written) std::fprintf(stderr, "%s\n", written.error().message.c_str());
  return written ? 0 : 1;
}

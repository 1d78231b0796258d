// Runs every case on the GPU and on the simulator, shows where they differ, and
// writes the GPU's results as a recording of `mgpu diff`.
//
//   record LIBMGPU BUILDS RECORDING
//
// BUILDS is the directory that holds the builds of the CUDA kernels.

#include <cstdio>

#include "conformance/hardware/cases.h"
#include "runtime/kind.h"
#include "runtime/report/output_file.h"
#include "runtime/result.h"
#include "tools/diff/diff.h"
#include "tools/process/failure.h"
#include "tools/process/files.h"

int main(int argc, char** argv) {
  namespace tools = mgpu::tools;
  if (argc != 4) {
    std::fputs("usage: record LIBMGPU BUILDS RECORDING\n", stderr);
    return mgpu::kExitUsage;
  }
  const tools::diff::DiffOptions options = {
      .sides = {"sim", "cuda"},
      .library = tools::AbsolutePath(argv[1]),
      .record = argv[3],
      .compact = true};
  mgpu::RunFiles files;
  AddFiles(options, files);
  const mgpu::Result<int> status = CheckOutputs(files).and_then(
      [&] { return DiffSuite(mgpu::recorded::AllCases(argv[2]), options); });
  if (status) return *status;
  tools::PrintError(status.error());
  return tools::ExitCodeFor(status.error().kind);
}

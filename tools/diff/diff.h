// `mgpu diff`: runs kernels on two sides and shows where their results differ.

#ifndef MGPU_TOOLS_DIFF_DIFF_H_
#define MGPU_TOOLS_DIFF_DIFF_H_

#include <array>
#include <cstdint>
#include <cstdio>
#include <string>

#include "runtime/report/output_file.h"
#include "runtime/result.h"
#include "tools/diff/case.h"
#include "tools/diff/file_suite.h"
#include "tools/process/process.h"

namespace mgpu::tools::diff {

struct DiffOptions {
  // Each is a backend of `library`, the path of another library with the C ABI,
  // or `@` and the path of a recording.
  std::array<std::string, 2> sides = {"sim", "cuda"};
  std::string library;
  Environment settings;  // MGPU_* variables for both sides.

  FileOptions file;  // Without a path, the built-in instruction kernels run.
  std::string only;  // Keeps the cases whose names contain this.
  uint32_t rows = 1024;  // Of operands, for each built-in kernel.
  uint64_t seed = 0;

  bool all = false;  // Goes on after the first difference.
  // Writes the second side's answers here, and implies `all`.
  std::string record;
  bool compact = false;
  uint32_t jobs = 0;  // Processes a side. 0 is one a core, up to 8.
  uint32_t timeout_seconds = 60;
};

// Adds those that `options` names.
void AddFiles(const DiffOptions& options, RunFiles& files);

// Prints differences and a summary to `out`. Returns the exit code: 0 if every
// case agrees, and else 1. A case that a side cannot run does not agree. Forks,
// so the caller must have no other threads.
Result<int> DiffCommand(const DiffOptions& options, std::FILE* out = stdout);

// The same for the caller's own cases.
Result<int> DiffSuite(const Suite& suite, const DiffOptions& options,
                      std::FILE* out = stdout);

}  // namespace mgpu::tools::diff

#endif  // MGPU_TOOLS_DIFF_DIFF_H_

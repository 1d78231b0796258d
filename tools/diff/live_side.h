#ifndef MGPU_TOOLS_DIFF_LIVE_SIDE_H_
#define MGPU_TOOLS_DIFF_LIVE_SIDE_H_

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>

#include "tools/diff/side.h"
#include "tools/diff/suite.h"
#include "tools/process/process.h"

namespace mgpu::tools::diff {

struct LiveOptions {
  std::string library;
  Environment environment;
  size_t jobs = 1;
  std::chrono::seconds timeout{};  // For one case.
};

// Runs the cases on a library, in `jobs` child processes: a process has only
// one backend, and a case that crashes or hangs it costs only that case. The
// children are forked, so the caller must have no other threads.
std::unique_ptr<Side> MakeLiveSide(const Suite& suite, LiveOptions options);

}  // namespace mgpu::tools::diff

#endif  // MGPU_TOOLS_DIFF_LIVE_SIDE_H_

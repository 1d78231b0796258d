// The two things that are compared.

#ifndef MGPU_TOOLS_DIFF_SIDE_H_
#define MGPU_TOOLS_DIFF_SIDE_H_

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>

#include "runtime/result.h"
#include "tools/diff/case.h"
#include "tools/process/environment.h"

namespace mgpu::tools::diff {

// Gives the answer to a case of one suite, which outlives it. Cases are asked
// for once, in order. Fails only if no case can be answered any more.
using Side = std::function<Result<Answer>(size_t index)>;

struct LiveOptions {
  std::string library;
  Environment environment;
  size_t jobs = 1;
  std::chrono::seconds timeout{};  // For one case.
};

// Runs the cases on a library, in `jobs` child processes: a process has only
// one backend, and a case that crashes or hangs it costs only that case. The
// children are forked, so the caller must have no other threads.
Side LiveSide(const Suite& suite, const LiveOptions& options);

}  // namespace mgpu::tools::diff

#endif  // MGPU_TOOLS_DIFF_SIDE_H_

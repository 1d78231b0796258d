// From a failed run to what the user is told.

#ifndef MGPU_TOOLS_EXPLORE_DIAGNOSIS_H_
#define MGPU_TOOLS_EXPLORE_DIAGNOSIS_H_

#include <functional>
#include <optional>
#include <string>

#include "runtime/result.h"
#include "sim/stream/plan.h"
#include "tools/explore/progress_bar.h"
#include "tools/explore/trial.h"

namespace mgpu::tools {

struct FailedTrial {
  Trial trial;
  Symptom symptom;
};

// Runs a plan, and returns its failure if it has one.
using Retry =
    std::function<Result<std::optional<FailedTrial>>(const sim::Plan&)>;

// Returns a failure of the same sort with as few delays as can be found in a
// bounded number of runs.
Result<FailedTrial> Minimize(FailedTrial failure, const Retry& retry,
                             ProgressBar& progress);

// Runs the plan once more to name its delayed operations, and returns lines
// such as "the output changes when the copy at a.mlir:12 finishes late".
Result<std::string> Diagnose(const FailedTrial& failure, const Retry& retry);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_EXPLORE_DIAGNOSIS_H_

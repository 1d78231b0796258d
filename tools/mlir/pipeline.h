// The default lowering, which keeps a file's streams, bugs and source lines.

#ifndef MGPU_TOOLS_MLIR_PIPELINE_H_
#define MGPU_TOOLS_MLIR_PIPELINE_H_

#include <string>
#include <string_view>

#include "runtime/result.h"
#include "tools/mlir/survey.h"

namespace mgpu::tools {

// The module's own target, or one that has what the module uses. A `chip` or
// `features` that is not empty wins. What inline assembly uses is not known, so
// for the simulator it gets the newest target that is simulated.
Result<Target> ChooseTarget(const Survey& survey, std::string_view chip,
                            std::string_view features,
                            bool for_simulator = false);

// Whether `gpu-async-region` is to give the plain operations their tokens.
// Where tokens exist it would add the waits that the user forgot, and it breaks
// host-shared allocations and tasks.
bool UsesAsyncRegionPass(const Survey& survey);

// The start of the default pipeline, after which all the code that kernels run
// is in a `gpu.module`. It does no harm to run it twice.
std::string OutliningPipeline(const Survey& survey);

// The argument of `mlir-opt -pass-pipeline=`, for that major version of MLIR.
std::string DefaultPipeline(const Survey& survey, const Target& target,
                            int mlir_version);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_MLIR_PIPELINE_H_

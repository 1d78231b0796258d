// Findings with their places in the text, for calls that fail with an `Error`.

#ifndef MGPU_SIM_DEVICE_WORDING_H_
#define MGPU_SIM_DEVICE_WORDING_H_

#include <string>

#include "runtime/call.h"
#include "runtime/finding.h"
#include "runtime/result.h"

namespace mgpu::sim {

// "at a.mlir:12", or as much as is known.
std::string Where(const Call& call);

// Fails with all that `finding` says but its first note, which is to be the
// current call.
Failure FailWith(const Finding& finding);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_DEVICE_WORDING_H_

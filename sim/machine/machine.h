// Runs kernels that a front end has lowered to ops.
//
// A front end builds a `FunctionIr` for each function (passes/ir.h), runs the
// passes on them to get a `Code` (passes/passes.h), and launches that here.

#ifndef MGPU_SIM_MACHINE_MACHINE_H_
#define MGPU_SIM_MACHINE_MACHINE_H_

#include <cstdio>
#include <memory>

#include "runtime/backend.h"
#include "runtime/options.h"
#include "runtime/result.h"
#include "sim/kernel/launch.h"
#include "sim/machine/code.h"
#include "sim/machine/launch_context.h"

namespace mgpu::sim {

struct MachineState;

// All front ends share one, which outlives its launches. Thread-safe.
class Machine {
 public:
  // Takes the number of threads and the vector instructions from `options`.
  // Threads start when a launch first has work for them. Kernels print to
  // `output`.
  explicit Machine(const Options& options, std::FILE* output = stdout);
  ~Machine();

  // The handlers to lower to. Fails with kUnsupported if the processor lacks
  // the vector instructions that the options demand.
  Result<const VectorOps*> vectors() const;

  // Checks `config` against the limits of the code's chip, and copies the
  // arguments. Fails with kInvalidArgument. The launch keeps `module`, and
  // `code` must last as long as that does.
  Result<std::unique_ptr<Launch>> Prepare(
      const Code& code, std::shared_ptr<const ModuleData> module,
      const LaunchConfig& config);

 private:
  const Simd simd_;
  const std::unique_ptr<MachineState> state_;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_MACHINE_H_

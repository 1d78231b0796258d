// The formats of image that the device loads.

#ifndef MGPU_SIM_DEVICE_FRONT_ENDS_H_
#define MGPU_SIM_DEVICE_FRONT_ENDS_H_

#include <cstdio>
#include <memory>
#include <vector>

#include "runtime/backend.h"
#include "runtime/options.h"
#include "runtime/result.h"
#include "sim/kernel/chip.h"
#include "sim/kernel/module.h"
#include "sim/machine/machine.h"
#include "sim/memory/memory.h"

namespace mgpu::sim {

// It outlives its modules, and `chip` and `memory` outlive it. Thread-safe.
class FrontEnds {
 public:
  // Kernels print to `output`.
  FrontEnds(const Chip& chip, const Options& options, Memory& memory,
            std::FILE* output);

  // Asks the first front end that recognizes `image`.
  Result<std::unique_ptr<Module>> Load(const ModuleImage& image, int device);

 private:
  Machine machine_;
  std::vector<std::unique_ptr<FrontEnd>> front_ends_;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_DEVICE_FRONT_ENDS_H_

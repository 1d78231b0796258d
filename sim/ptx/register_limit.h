// Refuses a block whose threads need more registers than the chip has.

#ifndef MGPU_SIM_PTX_REGISTER_LIMIT_H_
#define MGPU_SIM_PTX_REGISTER_LIMIT_H_

#include <cstdint>
#include <mutex>
#include <optional>

#include "runtime/result.h"
#include "sim/kernel/chip.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

// For one kernel on one chip. PTX has any number of registers, so only ptxas
// knows how many a thread gets. It is asked at most once, and only if the
// answer could refuse the launch. Without an answer the launch passes, with a
// note if the kernel has so many values that it might not fit. Thread-safe.
class RegisterLimit {
 public:
  Status Check(const Module& module, const Function& kernel, const Chip& chip,
               uint32_t threads);

 private:
  std::once_flag asked_;
  std::optional<uint32_t> registers_;
  uint32_t most_registers_ = 0;
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_REGISTER_LIMIT_H_

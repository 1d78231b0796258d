// A module's code, which all loads of the module share.

#ifndef MGPU_SIM_PTX_PROGRAM_H_
#define MGPU_SIM_PTX_PROGRAM_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "runtime/result.h"
#include "sim/kernel/chip.h"
#include "sim/machine/code.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/register_limit.h"

namespace mgpu::sim::ptx {

// Cheap to make: a kernel is lowered when it is first launched. Thread-safe.
class Program {
 public:
  Program(std::shared_ptr<const Module> module, const Chip& chip,
          const VectorOps& vectors);

  const Module& module() const { return *module_; }
  const Chip& chip() const { return chip_; }
  // Where the module's constant variables are, in order of address.
  const std::vector<Region>& constants() const { return constants_; }

  // Returns an index into the module's functions. Fails with kInvalidArgument,
  // and lists the kernels that there are.
  Result<uint32_t> FindKernel(std::string_view name) const;
  // The code lasts as long as the program. Fails as `CompileKernel` does.
  Result<const Code*> Lower(uint32_t kernel) const;
  // Fails with kInvalidArgument if so many threads need too many registers.
  Status CheckRegisters(uint32_t kernel, uint32_t threads) const;

 private:
  struct Lowered {
    std::once_flag once;
    Result<std::unique_ptr<Code>> code;
    RegisterLimit registers;
  };

  const std::shared_ptr<const Module> module_;
  const Chip& chip_;
  const VectorOps& vectors_;
  const std::vector<Region> constants_;
  mutable std::vector<Lowered> lowered_;  // One for each function.
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PROGRAM_H_

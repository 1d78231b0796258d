// A module's code, which all loads of the module share.

#ifndef MGPU_SIM_PTX_PROGRAM_H_
#define MGPU_SIM_PTX_PROGRAM_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "runtime/result.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::exec {

struct Code;
struct Region;
struct VectorOps;
class Program;

// Thread-safe. It lasts as long as its program.
class Kernel {
 public:
  Kernel(const Program& program, uint32_t index);
  ~Kernel();

  std::string_view name() const { return function().name; }
  const ptx::Function& function() const;
  // Decodes the kernel the first time.
  Result<const Code*> code() const;

 private:
  const Program& program_;
  const uint32_t index_;
  mutable std::once_flag decoded_;
  mutable Result<std::unique_ptr<const Code>> code_;
};

// Thread-safe. Made by `Interpreter::Compile`.
class Program {
 public:
  Program(std::shared_ptr<const ptx::Module> module, const VectorOps& vectors);
  ~Program();

  const ptx::Module& module() const { return *module_; }
  // Fails with kInvalidArgument, and lists the kernels that there are.
  Result<const Kernel*> FindKernel(std::string_view name) const;

  // Where the module's constant variables are, in order of address.
  const std::vector<Region>& constants() const { return constants_; }

 private:
  friend class Kernel;

  const std::shared_ptr<const ptx::Module> module_;
  const VectorOps& vectors_;
  std::deque<Kernel> kernels_;  // One for each function.
  std::vector<Region> constants_;
};

}  // namespace mgpu::sim::exec

#endif  // MGPU_SIM_PTX_PROGRAM_H_

// What the functions of one kernel share while they are decoded.

#ifndef MGPU_SIM_PTX_LOWER_KERNEL_BUILDER_H_
#define MGPU_SIM_PTX_LOWER_KERNEL_BUILDER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>

#include "runtime/result.h"
#include "sim/kernel/observer.h"
#include "sim/machine/code.h"
#include "sim/ptx/lower/family.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

class KernelBuilder {
 public:
  // `constants` is the layout of the module's constant memory. All arguments
  // outlive the builder.
  KernelBuilder(const Module& module, uint32_t kernel, const Chip& chip,
                const VectorOps& vectors, std::span<const Family> families,
                std::span<const Region> constants);

  const Module& module() const { return module_; }
  uint32_t kernel() const { return kernel_; }
  std::span<const Family> families() const { return families_; }
  Code& code() { return *code_; }
  KernelInfo& info() { return *info_; }

  template <typename T>
  T* Keep(T payload) {
    auto kept = std::make_shared<T>(std::move(payload));
    code_->payloads.push_back(kept);
    return kept.get();
  }
  AccessSite* AddSite(AccessSite site, const SourceSite* source);

  // Addresses, each in its variable's own state space. A shared variable takes
  // room only once it is asked for.
  uint64_t SharedAddress(uint32_t variable);
  // Of what the driver reserves in each block for cooperative groups.
  uint64_t ReservedSharedAddress();
  uint64_t ConstantAddress(uint32_t variable) const;
  // Places a local variable whose bytes are at `storage` in each thread's.
  uint64_t AddLocal(uint32_t variable, uint64_t storage);

  // Refuses the kernel. Only the first reason counts.
  void Fail(Error error);
  bool failed() const { return error_.has_value(); }

  Result<std::unique_ptr<Code>> Finish();

 private:
  const Module& module_;
  const uint32_t kernel_;
  const std::span<const Family> families_;
  const std::span<const Region> constants_;
  std::unique_ptr<Code> code_;
  std::shared_ptr<KernelInfo> info_;
  std::unordered_map<uint32_t, uint64_t> shared_addresses_;
  uint64_t shared_end_ = 0;
  uint64_t local_end_ = 0;
  std::optional<Error> error_;
};

constexpr uint64_t AlignUp(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

// Places the module's constant variables. Sizes are not checked.
std::vector<Region> LayOutConstants(const Module& module);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_LOWER_KERNEL_BUILDER_H_

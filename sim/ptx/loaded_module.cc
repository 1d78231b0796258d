#include "sim/ptx/loaded_module.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runtime/call.h"
#include "sim/kernel/launch_limits.h"
#include "sim/machine/address.h"
#include "sim/memory/buffer.h"
#include "sim/ptx/launch_bounds.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

// Gaps and alignment take the rest.
constexpr uint64_t kMaxConstantAddress = 64 << 20;

// What a module shares with its functions and their launches.
struct Instance : ModuleData {
  Instance(std::shared_ptr<const Program> its_program, Machine& its_machine,
           Memory& its_memory)
      : program(std::move(its_program)),
        machine(its_machine),
        memory(its_memory) {}
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() {
    for (Buffer* buffer : globals) {
      if (buffer != nullptr) memory.Free(*buffer, CurrentCall());
    }
  }

  Status PlaceVariables();
  void Initialize(uint32_t index, std::span<const uint64_t> addresses);

  const std::shared_ptr<const Program> program;
  Machine& machine;
  Memory& memory;
};

Status Instance::PlaceVariables() {
  const std::vector<Variable>& variables = program->module().variables;
  const uint64_t max_constant_bytes = program->chip().max_constant_bytes;
  globals.resize(variables.size());
  constants = program->constants();
  // Each in its own state space.
  std::vector<uint64_t> addresses(variables.size());
  uint64_t constant_bytes = 0;
  for (const Region& region : constants) {
    constant_bytes += region.size;
    if (constant_bytes > max_constant_bytes) {
      return Fail(
          Kind::kInvalidArgument,
          "with {}, the module has more than the {} bytes of constant memory "
          "that it may have",
          Quote(region.name), max_constant_bytes);
    }
    if (region.address > kMaxConstantAddress) {
      return Fail(Kind::kInvalidArgument,
                  "alignment takes constant {} past the limit of {} addresses",
                  Quote(region.name), kMaxConstantAddress);
    }
    addresses[region.variable] = region.address;
    constant_memory.resize(region.address + region.size);
  }
  for (uint32_t i = 0; i < variables.size(); ++i) {
    const Variable& variable = variables[i];
    if (variable.space != Space::kGlobal || variable.is_extern) continue;
    MGPU_ASSIGN_OR_RETURN(
        globals[i],
        memory.Allocate({BufferKind::kModuleData,
                         std::max<uint64_t>(variable.size, 1), device,
                         CurrentCall(), std::string(variable.name),
                         variable.alignment}));
    addresses[i] = globals[i]->address();
  }
  for (uint32_t i = 0; i < variables.size(); ++i) Initialize(i, addresses);
  return {};
}

void Instance::Initialize(uint32_t index, std::span<const uint64_t> addresses) {
  const std::vector<Variable>& variables = program->module().variables;
  const Variable& variable = variables[index];
  if (globals[index] == nullptr && variable.space != Space::kConst) return;
  std::byte* bytes = globals[index] != nullptr
                         ? globals[index]->bytes()
                         : constant_memory.data() + addresses[index];
  std::ranges::copy(std::as_bytes(std::span(variable.initializer)), bytes);
  for (const Relocation& relocation : variable.relocations) {
    uint64_t address = relocation.addend;
    if (relocation.is_function) {
      address += kFunctionWindow + relocation.target * kFunctionStride;
    } else {
      address += addresses[relocation.target];
      if (relocation.generic &&
          variables[relocation.target].space == Space::kConst) {
        address += kConstWindow;
      }
    }
    address >>= 8 * relocation.first_byte;
    std::memcpy(bytes + relocation.offset, &address, relocation.size);
  }
}

class PtxFunction final : public sim::Function {
 public:
  PtxFunction(std::shared_ptr<const Instance> instance, uint32_t index)
      : instance_(std::move(instance)),
        index_(index),
        kernel_(instance_->program->module().functions[index]) {}

  std::string_view name() const override { return kernel_.name; }

  Result<std::unique_ptr<Launch>> Prepare(
      const LaunchConfig& config) const override {
    MGPU_ASSIGN_OR_RETURN(const Code* code, instance_->program->Lower(index_));
    MGPU_ASSIGN_OR_RETURN(const LaunchConfig bounded,
                          ApplyLaunchBounds(*code->chip, kernel_, config));
    MGPU_RETURN_IF_ERROR(instance_->program->CheckRegisters(
        index_, ToIndex3(bounded.block).Volume()));
    return instance_->machine.Prepare(*code, instance_, bounded);
  }

 private:
  const std::shared_ptr<const Instance> instance_;
  const uint32_t index_;
  const ptx::Function& kernel_;
};

class PtxModule final : public sim::Module {
 public:
  explicit PtxModule(std::shared_ptr<const Instance> instance)
      : instance_(std::move(instance)) {}

  Result<std::shared_ptr<sim::Function>> Find(
      std::string_view name) const override {
    MGPU_ASSIGN_OR_RETURN(const uint32_t index,
                          instance_->program->FindKernel(name));
    return std::make_shared<PtxFunction>(instance_, index);
  }

 private:
  const std::shared_ptr<const Instance> instance_;
};

}  // namespace

Result<std::unique_ptr<sim::Module>> LoadProgram(
    std::shared_ptr<const Program> program, Machine& machine, Memory& memory,
    int device) {
  auto instance =
      std::make_shared<Instance>(std::move(program), machine, memory);
  instance->device = device;
  MGPU_RETURN_IF_ERROR(instance->PlaceVariables());
  return std::make_unique<PtxModule>(std::move(instance));
}

}  // namespace mgpu::sim::ptx

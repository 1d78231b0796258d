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

#include "sim/machine/address.h"
#include "sim/machine/code.h"
#include "sim/machine/limits.h"

namespace mgpu::sim::exec {
namespace {

// Gaps and alignment take the rest.
constexpr uint64_t kMaxConstantAddress = 64 << 20;

}  // namespace

LoadedModule::LoadedModule(std::shared_ptr<const Program> program,
                           Memory& memory, int device)
    : program_(std::move(program)),
      memory_(memory),
      device_(device),
      buffers_(program_->module().variables.size()) {}

LoadedModule::~LoadedModule() {
  for (Buffer* buffer : buffers_) {
    if (buffer != nullptr) memory_.Free(*buffer, CurrentCall());
  }
}

Result<std::shared_ptr<const LoadedModule>> LoadedModule::Load(
    std::shared_ptr<const Program> program, Memory& memory, int device,
    const Call& call) {
  std::shared_ptr<LoadedModule> loaded(
      new LoadedModule(std::move(program), memory, device));
  const std::vector<ptx::Variable>& variables =
      loaded->program().module().variables;
  std::vector<uint64_t> addresses(
      variables.size());  // Each in its own state space.

  uint64_t constant_bytes = 0;
  for (const Region& region : loaded->program().constants()) {
    constant_bytes += region.size;
    if (constant_bytes > kMaxConstantBytes) {
      return Fail(
          Kind::kInvalidArgument,
          "with {}, the module has more than the {} bytes of constant memory "
          "that it may have",
          Quote(region.name), kMaxConstantBytes);
    }
    if (region.address > kMaxConstantAddress) {
      return Fail(Kind::kInvalidArgument,
                  "alignment takes constant {} past the limit of {} addresses",
                  Quote(region.name), kMaxConstantAddress);
    }
    addresses[region.variable] = region.address;
    loaded->constant_memory_.resize(region.address + region.size);
  }
  for (uint32_t i = 0; i < variables.size(); ++i) {
    const ptx::Variable& variable = variables[i];
    if (variable.space != ptx::Space::kGlobal || variable.is_extern) continue;
    MGPU_ASSIGN_OR_RETURN(
        loaded->buffers_[i],
        memory.Allocate({BufferKind::kModuleData,
                         std::max<uint64_t>(variable.size, 1), device, call,
                         std::string(variable.name), variable.alignment}));
    addresses[i] = loaded->buffers_[i]->address();
  }
  for (uint32_t i = 0; i < variables.size(); ++i)
    loaded->Initialize(i, addresses);
  return loaded;
}

void LoadedModule::Initialize(uint32_t index,
                              std::span<const uint64_t> addresses) {
  const std::vector<ptx::Variable>& variables = program_->module().variables;
  const ptx::Variable& variable = variables[index];
  if (buffers_[index] == nullptr && variable.space != ptx::Space::kConst)
    return;
  std::byte* bytes = buffers_[index] != nullptr
                         ? buffers_[index]->bytes()
                         : constant_memory_.data() + addresses[index];
  std::ranges::copy(std::as_bytes(std::span(variable.initializer)), bytes);
  for (const ptx::Relocation& relocation : variable.relocations) {
    uint64_t address = relocation.addend;
    if (relocation.is_function) {
      address += kFunctionWindow + relocation.target * kFunctionStride;
    } else {
      address += addresses[relocation.target];
      if (relocation.generic &&
          variables[relocation.target].space == ptx::Space::kConst) {
        address += kConstWindow;
      }
    }
    address >>= 8 * relocation.first_byte;
    std::memcpy(bytes + relocation.offset, &address, relocation.size);
  }
}

}  // namespace mgpu::sim::exec

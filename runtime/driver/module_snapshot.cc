#include "runtime/driver/module_snapshot.h"

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/driver/driver.h"
#include "runtime/result.h"

namespace mgpu::driver {

std::optional<ModuleSnapshot> ModuleSnapshot::Take(
    Driver& driver, MgpuModule module, const std::set<std::string>& names) {
  if (names.size() > kMaxVariables) return std::nullopt;
  ModuleSnapshot snapshot;
  for (const std::string& name : names) {
    const auto memory = driver.FindGlobal(module, name.c_str());
    if (!memory || memory->size() > kMaxVariableBytes) return std::nullopt;
    Variable& variable = snapshot.variables_.emplace_back(
        Variable{memory->data(), std::vector<std::byte>(memory->size())});
    if (!driver.Copy(variable.value.data(), variable.address, memory->size(),
                     nullptr) ||
        !driver.SynchronizeStream(nullptr)) {
      return std::nullopt;
    }
  }
  return snapshot;
}

Status ModuleSnapshot::Restore(Driver& driver) const {
  if (variables_.empty()) return {};
  for (const Variable& variable : variables_) {
    MGPU_RETURN_IF_ERROR(driver.Copy(variable.address, variable.value.data(),
                                     variable.value.size(), nullptr));
  }
  return driver.SynchronizeStream(nullptr);
}

}  // namespace mgpu::driver

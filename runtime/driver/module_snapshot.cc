#include "runtime/driver/module_snapshot.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/driver/driver.h"
#include "runtime/driver/module_globals.h"
#include "runtime/image/image.h"

namespace mgpu::driver {

std::optional<ModuleSnapshot> ModuleSnapshot::Take(PoolSupport& driver,
                                                   MgpuModule module,
                                                   const Image& image) {
  const auto names = ListGlobals(image);
  if (!names || names->size() > kMaxVariables) return std::nullopt;
  auto attributes = driver.SaveAttributes(module, kMaxKernels);
  if (!attributes) return std::nullopt;
  ModuleSnapshot snapshot;
  snapshot.attributes_ = *std::move(attributes);
  size_t bytes = 0;
  for (const std::string& name : *names) {
    const auto memory = driver.FindGlobal(module, name.c_str());
    if (!memory) return std::nullopt;
    bytes += memory->size();
    if (bytes > kMaxVariableBytes) return std::nullopt;
    std::vector<std::byte> value(memory->size());
    if (!driver.CopyNow(value.data(), memory->data(), value.size()))
      return std::nullopt;
    snapshot.variables_.push_back({memory->data(), std::move(value)});
  }
  return snapshot;
}

bool ModuleSnapshot::Restore(PoolSupport& driver, MgpuModule module) const {
  return driver.RestoreAttributes(module, attributes_) &&
         std::ranges::all_of(variables_, [&](const Variable& variable) {
           return driver
               .CopyNow(variable.address, variable.value.data(),
                        variable.value.size())
               .has_value();
         });
}

}  // namespace mgpu::driver

#include "runtime/driver/module_cache.h"

#include <algorithm>
#include <cstddef>
#include <deque>
#include <iterator>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/driver/driver.h"
#include "runtime/driver/handles.h"
#include "runtime/driver/module_globals.h"
#include "runtime/image/image.h"
#include "runtime/result.h"

namespace mgpu::driver {

namespace {

// All in which a module that has been used can differ from a new one.
struct Snapshot {
  struct Variable {
    void* address;
    std::vector<std::byte> value;
  };

  std::vector<int> attributes;
  std::vector<Variable> variables;
};

// Of a module that has just been loaded from `image`. Gives nothing if a
// variable or an attribute is out of reach, or past a limit.
std::optional<Snapshot> TakeSnapshot(PoolSupport& driver, MgpuModule module,
                                     const Image& image) {
  // Past these, loading the module again is about as quick as restoring it.
  constexpr size_t kMaxKernels = 16;
  constexpr size_t kMaxVariables = 8;
  constexpr size_t kMaxVariableBytes = size_t{64} << 10;  // In all.

  const auto names = ListGlobals(image);
  if (!names || names->size() > kMaxVariables) return std::nullopt;
  auto attributes = driver.SaveAttributes(module, kMaxKernels);
  if (!attributes) return std::nullopt;
  Snapshot snapshot = {*std::move(attributes)};
  size_t bytes = 0;
  for (const std::string& name : *names) {
    const auto memory = driver.FindGlobal(module, name.c_str());
    if (!memory) return std::nullopt;
    bytes += memory->size();
    if (bytes > kMaxVariableBytes) return std::nullopt;
    std::vector<std::byte> value(memory->size());
    if (!driver.CopyNow(value.data(), memory->data(), value.size()))
      return std::nullopt;
    snapshot.variables.push_back({memory->data(), std::move(value)});
  }
  return snapshot;
}

// Whether the module, which must be idle, is now as good as new.
bool Restore(PoolSupport& driver, MgpuModule module, const Snapshot& snapshot) {
  if (!driver.RestoreAttributes(module, snapshot.attributes)) return false;
  for (const auto& [address, value] : snapshot.variables) {
    if (!driver.CopyNow(address, value.data(), value.size())) return false;
  }
  return true;
}

}  // namespace

struct ModuleCache::Module {
  struct Instance {
    MgpuModule handle;
    Context context;
  };

  ModuleImage Source() const {
    return {bytes.c_str(), bytes.size(), jit_level};
  }

  ImageFormat format;
  std::string bytes;
  std::optional<int> jit_level;
  Context context;
  MgpuModule handle = nullptr;       // Null if only the image is remembered.
  std::optional<Snapshot> snapshot;  // Without it, it cannot stay loaded.
  bool may_be_restorable = true;
  std::vector<Instance> elsewhere;  // On other devices. Guarded by `mutex_`.
};

ModuleCache::ModuleCache(Driver& driver, PoolSupport* pools,
                         DriverHandles& handles)
    : driver_(driver), pools_(pools), handles_(handles) {}

Result<MgpuModule> ModuleCache::Load(const Image& image,
                                     std::optional<int> jit_level) {
  std::shared_ptr<Module> module = TakeIdle(image, jit_level);
  Status loaded;
  if (module != nullptr) {
    pools_->BesideCaptures([&] { loaded = Renew(*module); });
  } else {
    module = std::make_shared<Module>(
        Module{image.format, std::string(image.bytes), jit_level});
    loaded = LoadAfresh(*module);
  }
  MGPU_RETURN_IF_ERROR(loaded);
  if (module->handle == nullptr) return nullptr;
  handles_.Set(module->handle, {HandleType::kModule, module->context});
  const std::lock_guard lock(mutex_);
  in_use_[module->handle] = module;
  return module->handle;
}

std::shared_ptr<ModuleCache::Module> ModuleCache::TakeIdle(
    const Image& image, std::optional<int> jit_level) {
  const Context context = driver_.CurrentContext();
  const std::lock_guard lock(mutex_);
  const auto newest =
      std::find_if(idle_.rbegin(), idle_.rend(), [&](const auto& module) {
        return module->context == context && module->jit_level == jit_level &&
               module->bytes == image.bytes;
      });
  if (newest == idle_.rend()) return nullptr;
  std::shared_ptr<Module> module = std::move(*newest);
  idle_.erase(std::next(newest).base());
  idle_bytes_ -= module->bytes.size();
  return module;
}

Status ModuleCache::LoadAfresh(Module& module) {
  MGPU_ASSIGN_OR_RETURN(module.handle, driver_.LoadModule(module.Source()));
  module.context = driver_.CurrentContext();
  return {};
}

// Makes an idle module the same as one just loaded.
Status ModuleCache::Renew(Module& module) {
  if (module.snapshot && pools_->WaitForDevice() &&
      Restore(*pools_, module.handle, *module.snapshot))
    return {};
  MGPU_RETURN_IF_ERROR(Discard(module));
  MGPU_RETURN_IF_ERROR(LoadAfresh(module));
  if (module.may_be_restorable) {
    module.snapshot =
        TakeSnapshot(*pools_, module.handle, {module.format, module.bytes});
    module.may_be_restorable = module.snapshot.has_value();
  }
  return {};
}

Status ModuleCache::Unload(MgpuModule handle) {
  std::unique_lock lock(mutex_);
  auto entry = in_use_.extract(handle);
  if (entry.empty()) {
    lock.unlock();
    return driver_.UnloadModule(handle);
  }
  std::shared_ptr<Module> module = std::move(entry.mapped());
  const auto elsewhere = std::exchange(module->elsewhere, {});
  lock.unlock();

  if (module->snapshot && module->context == driver_.CurrentContext() &&
      pools_->WaitForDevice()) {
    handles_.Set(handle,
                 {HandleType::kModule, module->context, /*pooled=*/true});
  } else {
    handles_.Forget(handle);
    MGPU_RETURN_IF_ERROR(Discard(*module));
  }
  MGPU_RETURN_IF_ERROR(Remember(std::move(module)));
  for (const auto& [instance, context] : elsewhere) {
    if (!driver_.WasReset(context))
      MGPU_RETURN_IF_ERROR(driver_.UnloadModule(instance));
  }
  return {};
}

Status ModuleCache::Remember(std::shared_ptr<Module> module) {
  if (pools_ == nullptr || module->bytes.size() > kMaxBytes) return {};
  std::vector<std::shared_ptr<Module>> evicted;
  {
    const std::lock_guard lock(mutex_);
    idle_bytes_ += module->bytes.size();
    idle_.push_back(std::move(module));
    while (idle_bytes_ > kMaxBytes || idle_.size() > kMaxModules) {
      idle_bytes_ -= idle_.front()->bytes.size();
      evicted.push_back(std::move(idle_.front()));
      idle_.pop_front();
    }
  }
  for (const auto& old : evicted) MGPU_RETURN_IF_ERROR(Discard(*old));
  return {};
}

Status ModuleCache::Discard(Module& module) {
  module.snapshot.reset();
  const MgpuModule handle = std::exchange(module.handle, nullptr);
  if (handle == nullptr || driver_.WasReset(module.context)) return {};
  handles_.Forget(handle);
  return driver_.UnloadModule(handle);
}

Result<MgpuModule> ModuleCache::OnCurrentDevice(MgpuModule handle) {
  Context here = driver_.CurrentContext();
  std::unique_lock lock(mutex_);
  const auto entry = in_use_.find(handle);
  if (entry == in_use_.end()) return handle;
  const std::shared_ptr<Module> module = entry->second;
  const auto instance_here = [&] {
    const auto found =
        std::ranges::find(module->elsewhere, here, &Module::Instance::context);
    return found == module->elsewhere.end() ? nullptr : found->handle;
  };
  if (MgpuModule known = instance_here()) return known;
  lock.unlock();
  // Its handle may now be that of a module of other code.
  if (driver_.WasReset(module->context)) return handle;
  MGPU_ASSIGN_OR_RETURN(const MgpuModule loaded,
                        driver_.LoadModule(module->Source()));
  here = driver_.CurrentContext();
  // Of two threads that have both loaded it, the first wins.
  lock.lock();
  module->elsewhere.push_back({loaded, here});
  return instance_here();
}

bool ModuleCache::Release() {
  std::deque<std::shared_ptr<Module>> modules;
  {
    const std::lock_guard lock(mutex_);
    modules.swap(idle_);
    idle_bytes_ = 0;
  }
  bool released = false;
  for (const auto& module : modules) {
    if (module->handle == nullptr) continue;
    pools_->BesideCaptures([&] { released |= Discard(*module).has_value(); });
  }
  return released;
}

}  // namespace mgpu::driver

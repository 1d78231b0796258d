#include "runtime/driver/module_cache.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <deque>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/driver/driver.h"
#include "runtime/driver/handle_table.h"
#include "runtime/driver/module_globals.h"
#include "runtime/driver/module_snapshot.h"
#include "runtime/image/image.h"
#include "runtime/result.h"

namespace mgpu::driver {

struct ModuleCache::Module {
  ModuleImage Source() const {
    return {bytes.c_str(), bytes.size(), jit_level};
  }
  HandleInfo As(HandleType type) const {
    return {type, static_cast<uint8_t>(device)};
  }

  // Reads a page only if those before it match, so it stays inside a shorter
  // image that has taken this one's place.
  bool IsStillAtOrigin() const {
    if (format == ImageFormat::kPtx)
      return std::strcmp(bytes.c_str(), origin) == 0;
    constexpr size_t kPage = 4096;
    const size_t size = bytes.size();
    for (size_t at = 0, step = 0; at < size; at += step) {
      const size_t in_page = reinterpret_cast<uintptr_t>(origin + at) % kPage;
      step = std::min(size - at, kPage - in_page);
      if (std::memcmp(&bytes[at], origin + at, step) != 0) return false;
    }
    return true;
  }

  ImageFormat format;
  std::pmr::string bytes;
  std::optional<int> jit_level;
  int device;
  const char* origin = nullptr;  // Where the program last had the bytes.
  // Null in an idle module that cannot be reset, which is kept to remember so.
  MgpuModule handle = nullptr;
  // The image is studied at its second load, so that a program which loads it
  // once pays nothing. If that gives no snapshot, it cannot be reset.
  bool studied = false;
  std::optional<ModuleSnapshot> snapshot;
  std::map<int, MgpuModule> other_devices;  // Guarded by `mutex_`.
};

ModuleCache::ModuleCache(Driver& driver, HandleTable& handles, bool enabled)
    : driver_(driver), handles_(handles), enabled_(enabled) {}

ModuleCache::~ModuleCache() = default;

Result<MgpuModule> ModuleCache::Load(const ModuleImage& source) {
  MGPU_ASSIGN_OR_RETURN(const std::shared_ptr<Module> module,
                        TakeOrMake(source));
  if (Status renewed = Renew(*module); !renewed) {
    MGPU_RETURN_IF_ERROR(Discard(*module));
    return Failure(std::move(renewed).error());
  }
  if (module->handle == nullptr) return nullptr;
  handles_.Set(module->handle, module->As(HandleType::kModule));
  const std::lock_guard lock(mutex_);
  in_use_[module->handle] = module;
  return module->handle;
}

// Finding an image's extent takes system calls, which an image at an address
// that is known can do without.
Result<std::shared_ptr<ModuleCache::Module>> ModuleCache::TakeOrMake(
    const ModuleImage& source) {
  std::shared_ptr<Module> module = TakeIdle(source, [&](const Module& idle) {
    return idle.origin == source.data && idle.IsStillAtOrigin();
  });
  if (module != nullptr) return module;
  MGPU_ASSIGN_OR_RETURN(
      const Image image,
      InspectImage(source.data, source.size_hint.value_or(0)));
  module = TakeIdle(
      source, [&](const Module& idle) { return idle.bytes == image.bytes; });
  if (module == nullptr) {
    module = std::allocate_shared<Module>(
        std::pmr::polymorphic_allocator<>(&records_),
        Module{image.format, std::pmr::string(image.bytes, &records_),
               source.jit_level, driver_.CurrentDevice()});
  }
  module->origin = image.bytes.data();
  return module;
}

template <typename IsImage>
std::shared_ptr<ModuleCache::Module> ModuleCache::TakeIdle(
    const ModuleImage& source, IsImage is_image) {
  const int device = driver_.CurrentDevice();
  const std::lock_guard lock(mutex_);
  const auto newest =
      std::find_if(idle_.rbegin(), idle_.rend(), [&](const auto& module) {
        return module->device == device &&
               module->jit_level == source.jit_level && is_image(*module);
      });
  if (newest == idle_.rend()) return nullptr;
  std::shared_ptr<Module> module = std::move(*newest);
  idle_.erase(std::next(newest).base());
  idle_bytes_ -= module->bytes.size();
  return module;
}

// Makes a new or idle module the same as one just loaded.
Status ModuleCache::Renew(Module& module) {
  if (module.handle != nullptr && !module.studied) {
    module.studied = true;
    if (const auto names = ListGlobals({module.format, module.bytes})) {
      if (!names->empty()) {
        // Kernels may have changed the variables since the first load.
        MGPU_RETURN_IF_ERROR(Discard(module));
        MGPU_ASSIGN_OR_RETURN(module.handle,
                              driver_.LoadModule(module.Source()));
      }
      module.snapshot = ModuleSnapshot::Take(driver_, module.handle, *names);
      return {};
    }
  }
  if (module.snapshot) return module.snapshot->Restore(driver_);
  MGPU_RETURN_IF_ERROR(Discard(module));
  MGPU_ASSIGN_OR_RETURN(module.handle, driver_.LoadModule(module.Source()));
  return {};
}

std::optional<Status> ModuleCache::Unload(MgpuModule handle) {
  handles_.Prefetch(handle);
  std::unique_lock lock(mutex_);
  auto entry = in_use_.extract(handle);
  if (entry.empty()) return std::nullopt;
  std::shared_ptr<Module> module = std::move(entry.mapped());
  const auto other_devices = std::exchange(module->other_devices, {});
  const bool keep = IsWorthKeeping(*module);
  lock.unlock();

  for (const auto& [device, instance] : other_devices) {
    MGPU_RETURN_IF_ERROR(driver_.UnloadModule(instance));
  }
  if (!keep) return Discard(*module);
  if (module->studied && !module->snapshot) {
    MGPU_RETURN_IF_ERROR(Discard(*module));
  } else if (Status waited = driver_.SynchronizeDevice(module->device);
             !waited) {
    return Discard(*module).and_then([&] { return waited; });
  }
  return Keep(std::move(module));
}

bool ModuleCache::IsWorthKeeping(const Module& module) {
  const size_t size = module.bytes.size();
  if (!enabled_ || size > kMaxBytes) return false;
  if (idle_.size() < kMaxModules && idle_bytes_ + size <= kMaxBytes)
    return true;
  // Nothing is gained by taking the place of what looks like the same image.
  const Module& oldest = *idle_.front();
  return (oldest.origin != module.origin || oldest.bytes.size() != size) &&
         refused_.Repeats(size);
}

Status ModuleCache::Keep(std::shared_ptr<Module> module) {
  handles_.Set(module->handle, module->As(HandleType::kPooledModule));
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
  const MgpuModule handle = std::exchange(module.handle, nullptr);
  if (handle == nullptr) return {};
  handles_.Set(handle, {});
  return driver_.UnloadModule(handle);
}

Result<MgpuModule> ModuleCache::OnCurrentDevice(MgpuModule handle) {
  const int device = driver_.CurrentDevice();
  std::unique_lock lock(mutex_);
  const auto entry = in_use_.find(handle);
  if (entry == in_use_.end() || entry->second->device == device) return handle;
  const std::shared_ptr<Module> module = entry->second;
  if (module->other_devices.contains(device)) {
    return module->other_devices[device];
  }
  lock.unlock();
  MGPU_ASSIGN_OR_RETURN(const MgpuModule loaded,
                        driver_.LoadModule(module->Source()));
  lock.lock();
  const MgpuModule first =
      module->other_devices.emplace(device, loaded).first->second;
  lock.unlock();
  if (first != loaded) MGPU_RETURN_IF_ERROR(driver_.UnloadModule(loaded));
  return first;
}

bool ModuleCache::Release() {
  std::deque<std::shared_ptr<Module>> modules;
  {
    const std::lock_guard lock(mutex_);
    modules.swap(idle_);
    idle_bytes_ = 0;
  }
  bool released = false;
  for (const auto& module : modules) released |= Discard(*module).has_value();
  return released;
}

}  // namespace mgpu::driver

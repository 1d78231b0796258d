// All that the CUDA and HIP backends have in common.

#ifndef MGPU_RUNTIME_DRIVER_DRIVER_BACKEND_H_
#define MGPU_RUNTIME_DRIVER_DRIVER_BACKEND_H_

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <utility>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/driver/driver.h"
#include "runtime/driver/handle_pool.h"
#include "runtime/driver/handle_table.h"
#include "runtime/driver/memory_pool.h"
#include "runtime/driver/messages.h"
#include "runtime/driver/module_cache.h"
#include "runtime/finding.h"
#include "runtime/format.h"
#include "runtime/forwarding_backend.h"
#include "runtime/result.h"

namespace mgpu::driver {

// How many destroyed handles are kept.
inline constexpr size_t kMaxPooledStreams = 32;
inline constexpr size_t kMaxPooledEvents = 1024;

// Adds to a vendor's `Driver` the checks of handles and launch sizes and, if
// `context.options.pool` is set, the reuse of streams, events, memory and
// modules. Handles stay the vendor's own, and foreign ones pass through.
//
// It is a template, and its queueing calls are flattened, because each stack
// frame between the program and the driver costs them a measurable part.
template <std::derived_from<Driver> VendorDriver>
class DriverBackend final : public ForwardingBackend {
 public:
  DriverBackend(std::unique_ptr<VendorDriver> driver,
                const BackendContext& context)
      : ForwardingBackend(std::move(driver)),
        driver_(static_cast<VendorDriver&>(inner())),
        findings_(context.findings),
        pool_(context.options.pool),
        streams_(pool_ ? kMaxPooledStreams : 0,
                 [this](void* stream, int) {
                   return driver_.IsIdle(static_cast<MgpuStream>(stream));
                 }),
        events_(pool_ ? kMaxPooledEvents : 0,
                [this](void* event, int device) {
                  return driver_.Reset(static_cast<MgpuEvent>(event), device);
                }),
        memory_(driver_),
        modules_(driver_, handles_, pool_) {}

  Result<MgpuModule> LoadModule(const ModuleImage& image) override {
    return WithRoom([&] { return modules_.Load(image); });
  }

  Status UnloadModule(MgpuModule module) override {
    if (std::optional<Status> unloaded = modules_.Unload(module)) {
      return *std::move(unloaded);
    }
    MGPU_RETURN_IF_ERROR(Check(module, HandleType::kModule));
    return driver_.UnloadModule(module);
  }

  Result<MgpuFunction> GetFunction(MgpuModule module,
                                   const char* name) override {
    const HandleInfo info = handles_.Find(module);
    if (info.type != HandleType::kModule) {
      MGPU_RETURN_IF_ERROR(Check(module, HandleType::kModule));
    } else if (info.device != driver_.CurrentDevice()) {
      MGPU_ASSIGN_OR_RETURN(
          module, WithRoom([&] { return modules_.OnCurrentDevice(module); }));
    }
    auto function = WithRoom([&] { return driver_.GetFunction(module, name); });
    if (!function) [[unlikely]] {
      function = Explain(function.error(), "find kernel " + Quote(name));
    }
    return function;
  }

  [[gnu::flatten]] Status Launch(MgpuFunction function,
                                 const LaunchConfig& config,
                                 MgpuStream stream) override {
    return CheckedLaunch(config, stream, [&] {
      return driver_.Launch(function, config, stream);
    });
  }

  Status LaunchRegistered(const void* key, const LaunchConfig& config,
                          MgpuStream stream) override {
    return CheckedLaunch(config, stream, [&] {
      return driver_.LaunchRegistered(key, config, stream);
    });
  }

  Result<MgpuStream> CreateStream() override {
    return Create(streams_, HandleType::kStream, &Driver::CreateStream);
  }

  Status DestroyStream(MgpuStream stream) override {
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    if (Keep(streams_, stream, HandleType::kPooledStream)) return {};
    return driver_.DestroyStream(stream);
  }

  [[gnu::flatten]] Status SynchronizeStream(MgpuStream stream) override {
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    streams_.Prepare();
    return driver_.SynchronizeStream(stream);
  }

  Status WaitEvent(MgpuStream stream, MgpuEvent event) override {
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    if (MayBe(event, HandleType::kEvent)) [[likely]] {
      return driver_.WaitEvent(stream, event);
    }
    return WaitForMistakenStream(stream, event);
  }

  Result<MgpuEvent> CreateEvent() override {
    return Create(events_, HandleType::kEvent, &Driver::CreateEvent);
  }

  Status DestroyEvent(MgpuEvent event) override {
    if (!MayBe(event, HandleType::kEvent)) {
      MGPU_RETURN_IF_ERROR(MistakenStream(event));
      return {};
    }
    if (Keep(events_, event, HandleType::kPooledEvent)) return {};
    return driver_.DestroyEvent(event);
  }

  Status SynchronizeEvent(MgpuEvent event) override {
    if (MayBe(event, HandleType::kEvent)) [[likely]] {
      return driver_.SynchronizeEvent(event);
    }
    MGPU_ASSIGN_OR_RETURN(const MgpuStream source, MistakenStream(event));
    return driver_.SynchronizeStream(source);
  }

  Status RecordEvent(MgpuEvent event, MgpuStream stream) override {
    MGPU_RETURN_IF_ERROR(Check(event, HandleType::kEvent));
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    return driver_.RecordEvent(event, stream);
  }

  // Host-shared memory is not pooled: it has a history of advice and placement.
  [[gnu::flatten]] Result<void*> Allocate(uint64_t bytes, bool host_shared,
                                          MgpuStream stream) override {
    const bool pooled = pool_ && !host_shared;
    const int device = driver_.CurrentDevice();
    if (void* idle = pooled ? memory_.Take(bytes, device) : nullptr)
      return idle;
    Result<void*> memory =
        WithRoom([&] { return driver_.Allocate(bytes, host_shared, stream); });
    if (!memory) {
      return Explain(memory.error(), Format("allocate {} bytes", bytes));
    }
    if (pooled) {
      memory_.Adopt({*memory, bytes, device});
    } else {
      memory_.Forget(*memory);
    }
    return memory;
  }

  [[gnu::flatten]] Status Free(void* address, MgpuStream stream) override {
    std::optional<Status> kept = memory_.Keep(address);
    const Status freed =
        kept ? *std::move(kept) : driver_.Free(address, stream);
    if (freed) return {};
    return Explain(freed.error(), Format("free {}", address));
  }

  [[gnu::flatten]] Status Copy(void* to, const void* from, size_t bytes,
                               MgpuStream stream) override {
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    const Status copied = driver_.Copy(to, from, bytes, stream);
    if (copied) return {};
    return Explain(copied.error(),
                   Format("copy {} bytes from {} to {}", bytes, from, to));
  }

  [[gnu::flatten]] Status Fill(void* to, uint32_t value, size_t element_bytes,
                               size_t count, MgpuStream stream) override {
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    const Status filled = driver_.Fill(to, value, element_bytes, count, stream);
    if (filled) return {};
    return Explain(filled.error(),
                   Format("fill {} bytes at {}", element_bytes * count, to));
  }

  bool WantsPointersProbed() const override { return false; }

 private:
  // Drivers take 32 bits, so a size outside them could wrap to a valid one.
  static bool FitsTheDriver(const LaunchConfig& config) {
    const auto fits = [](const Dim3& size) {
      return static_cast<uint64_t>(size.x | size.y | size.z) <= UINT32_MAX;
    };
    return fits(config.grid) && fits(config.block) &&
           (!config.cluster || fits(*config.cluster)) &&
           config.shared_bytes >= 0;
  }

  bool MayBe(const void* handle, HandleType wanted) const {
    const HandleType found = handles_.Find(handle).type;
    return found == wanted || found == HandleType::kForeign;
  }

  Status Check(const void* handle, HandleType wanted) const {
    if (MayBe(handle, wanted)) [[likely]] {
      return {};
    }
    return WrongHandle(handle, handles_.Find(handle).type, wanted);
  }

  // For a handle that is no event. If it is a stream, reports so and gives it,
  // to stand for its work so far.
  [[gnu::noinline]] Result<MgpuStream> MistakenStream(MgpuEvent event) {
    const void* handle = event;
    const HandleType found = handles_.Find(handle).type;
    Failure wrong = WrongHandle(handle, found, HandleType::kEvent);
    if (found != HandleType::kStream) return wrong;
    findings_.Report(StreamAsEvent(wrong.value()));
    return reinterpret_cast<MgpuStream>(event);
  }

  [[gnu::noinline]] Status WaitForMistakenStream(MgpuStream stream,
                                                 MgpuEvent event) {
    MGPU_ASSIGN_OR_RETURN(const MgpuStream source, MistakenStream(event));
    MGPU_ASSIGN_OR_RETURN(const MgpuEvent stand_in, driver_.CreateEvent());
    Status waited = driver_.RecordEvent(stand_in, source).and_then([&] {
      return driver_.WaitEvent(stream, stand_in);
    });
    MGPU_RETURN_IF_ERROR(driver_.DestroyEvent(stand_in));
    return waited;
  }

  // Makes `call`, and again with the pools given back if memory ran out.
  template <typename Call>
  auto WithRoom(Call call) -> decltype(call()) {
    for (bool first = true;; first = false) {
      auto result = call();
      if (result || !first || !MakeRoom(result.error())) [[likely]] {
        return result;
      }
    }
  }

  [[gnu::noinline]] bool MakeRoom(const Error& error) {
    if (error.kind != Kind::kOutOfMemory) return false;
    const bool had_memory = memory_.Release();
    return modules_.Release() || had_memory;
  }

  template <typename Call>
  Status CheckedLaunch(const LaunchConfig& config, MgpuStream stream,
                       Call launch) {
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    if (!FitsTheDriver(config)) return LaunchOutOfRange(config);
    const Status launched = WithRoom(launch);
    if (launched) return {};
    return ExplainLaunch(launched.error(), config);
  }

  template <typename Handle>
  Result<Handle> Create(HandlePool& pool, HandleType type,
                        Result<Handle> (Backend::*create)()) {
    const auto device = static_cast<uint8_t>(driver_.CurrentDevice());
    auto handle = static_cast<Handle>(pool.Take(device));
    if (handle == nullptr) {
      MGPU_ASSIGN_OR_RETURN(handle,
                            WithRoom([&] { return (driver_.*create)(); }));
    }
    handles_.Set(handle, {type, device});
    return handle;
  }

  // False if the driver is to destroy `handle`, which is then forgotten.
  bool Keep(HandlePool& pool, void* handle, HandleType pooled) {
    const HandleInfo info = handles_.Find(handle);
    if (info.type == HandleType::kForeign) return false;
    const bool keep = pool.HasRoom();
    handles_.Set(handle, {keep ? pooled : HandleType::kForeign, info.device});
    if (keep) pool.Put(info.device, handle);
    return keep;
  }

  VendorDriver& driver_;
  FindingSink& findings_;
  const bool pool_;
  HandleTable handles_;
  HandlePool streams_;
  HandlePool events_;
  MemoryPool memory_;
  ModuleCache modules_;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_DRIVER_BACKEND_H_

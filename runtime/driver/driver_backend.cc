#include "runtime/driver/driver_backend.h"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/driver/driver.h"
#include "runtime/driver/handles.h"
#include "runtime/driver/module_cache.h"
#include "runtime/finding.h"
#include "runtime/forwarding_backend.h"
#include "runtime/image/image.h"
#include "runtime/options.h"
#include "runtime/result.h"
#include "support/format.h"

namespace mgpu::driver {
namespace {

std::string_view Describe(const HandleInfo& info) {
  switch (info.type) {
    case HandleType::kStream:
      return info.pooled ? "a destroyed stream" : "a stream";
    case HandleType::kEvent:
      return info.pooled ? "a destroyed event" : "an event";
    case HandleType::kModule:
      return info.pooled ? "an unloaded module" : "a module";
    case HandleType::kForeign:
      break;
  }
  return "a foreign handle";
}

std::string Describe(const Dim3& size) {
  return Format("{}x{}x{}", size.x, size.y, size.z);
}

Failure WrongHandle(const void* handle, const HandleInfo& found,
                    HandleType wanted) {
  const bool destroyed = found.pooled && found.type != HandleType::kModule;
  return Fail(Kind::kInvalidHandle, "{} is {}, where {} is needed", handle,
              Describe(found), Describe(HandleInfo{wanted}))
      .WithAdvice(destroyed
                      ? "MLIR emits this for an event token with two uses, "
                        "and for a gpu.wait on two tokens of one stream."
                      : "");
}

// For a module that is meant for `wanted`'s GPUs, on one of `in_use`'s.
Failure WrongVendor(ImageFormat format, Vendor wanted, Vendor in_use) {
  return Fail(Kind::kUnsupported,
              "the module is {}, which is for an {} GPU, and an earlier call "
              "has started the program on an {} GPU",
              mgpu::Describe(format), NameOf(wanted), NameOf(in_use))
      .WithAdvice(Format("Set MGPU_BACKEND to {}.",
                         wanted == Vendor::kNvidia ? "cuda or sim" : "hip"));
}

Failure ExplainLaunch(const Error& error, const LaunchConfig& config) {
  return InContext(
      Format(
          "cannot launch {} blocks of {} threads{} with {} bytes of dynamic "
          "shared memory",
          Describe(config.grid), Describe(config.block),
          config.cluster ? " in clusters of " + Describe(*config.cluster) : "",
          config.shared_bytes),
      error);
}

// Drivers take 32 bits, so a size outside them could wrap to a valid one.
bool FitsTheDriver(const LaunchConfig& config) {
  const auto fits = [](const Dim3& size) {
    return static_cast<uint64_t>(size.x | size.y | size.z) <= UINT32_MAX;
  };
  return fits(config.grid) && fits(config.block) &&
         (!config.cluster || fits(*config.cluster)) && config.shared_bytes >= 0;
}

class DriverBackend final : public ForwardingBackend {
 public:
  DriverBackend(std::unique_ptr<Driver> driver, const BackendContext& context)
      : ForwardingBackend(std::move(driver)),
        driver_(static_cast<Driver&>(inner())),
        findings_(context.findings),
        chosen_by_auto_(context.options.backend == BackendChoice::kAuto),
        pools_(context.options.pool ? driver_.pool_support() : nullptr),
        modules_(driver_, pools_, handles_) {}

  bool WantsPointersProbed() const override { return false; }

  Result<MgpuModule> LoadModule(const ModuleImage& source) override {
    MGPU_ASSIGN_OR_RETURN(
        const Image image,
        InspectImage(source.data, source.size_hint.value_or(0)));
    const Vendor wanted = VendorOf(image.format).value_or(driver_.vendor());
    if (chosen_by_auto_ && wanted != driver_.vendor()) {
      return WrongVendor(image.format, wanted, driver_.vendor());
    }
    return WithRoom([&] { return modules_.Load(image, source.jit_level); });
  }

  Status UnloadModule(MgpuModule module) override {
    MGPU_RETURN_IF_ERROR(Check(module, HandleType::kModule));
    return modules_.Unload(module);
  }

  Result<MgpuFunction> GetFunction(MgpuModule module,
                                   const char* name) override {
    MGPU_ASSIGN_OR_RETURN(const HandleInfo info,
                          Check(module, HandleType::kModule));
    if (info.type == HandleType::kModule &&
        info.context.device != driver_.CurrentDevice()) {
      MGPU_ASSIGN_OR_RETURN(
          module, WithRoom([&] { return modules_.OnCurrentDevice(module); }));
    }
    auto function = WithRoom([&] { return driver_.GetFunction(module, name); });
    if (function) return function;
    return Fail(function.error().kind, "cannot find kernel {}: {}",
                QuotedSymbol(name), function.error().message);
  }

  Status Launch(MgpuFunction function, const LaunchConfig& config,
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
    return Create(HandleType::kStream, &Backend::CreateStream);
  }

  Status DestroyStream(MgpuStream stream) override {
    MGPU_ASSIGN_OR_RETURN(const HandleInfo info,
                          Check(stream, HandleType::kStream));
    if (MayPool(info) && !driver_.WasReset(info.context) &&
        !pools_->IsCapturing(stream)) {
      has_stream_to_renew_.store(true, std::memory_order_relaxed);
      return Pool(stream, info);
    }
    return Destroy(stream, info);
  }

  Status SynchronizeStream(MgpuStream stream) override {
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    if (has_stream_to_renew_.load(std::memory_order_relaxed)) RenewNextStream();
    return driver_.SynchronizeStream(stream);
  }

  Status WaitEvent(MgpuStream stream, MgpuEvent event) override {
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    if (Check(event, HandleType::kEvent))
      return driver_.WaitEvent(stream, event);
    MGPU_ASSIGN_OR_RETURN(const MgpuStream source, MistakenStream(event));
    MGPU_ASSIGN_OR_RETURN(const MgpuEvent stand_in, driver_.CreateEvent());
    Status waited = driver_.RecordEvent(stand_in, source).and_then([&] {
      return driver_.WaitEvent(stream, stand_in);
    });
    MGPU_RETURN_IF_ERROR(driver_.DestroyEvent(stand_in));
    return waited;
  }

  Result<MgpuEvent> CreateEvent() override {
    return Create(HandleType::kEvent, &Backend::CreateEvent);
  }

  Status DestroyEvent(MgpuEvent event) override {
    const Result<HandleInfo> info = Check(event, HandleType::kEvent);
    if (!info) return MistakenStream(event).map([](MgpuStream) {});
    return MayPool(*info) ? Pool(event, *info) : Destroy(event, *info);
  }

  Status SynchronizeEvent(MgpuEvent event) override {
    if (Check(event, HandleType::kEvent))
      return driver_.SynchronizeEvent(event);
    MGPU_ASSIGN_OR_RETURN(const MgpuStream source, MistakenStream(event));
    return driver_.SynchronizeStream(source);
  }

  Status RecordEvent(MgpuEvent event, MgpuStream stream) override {
    MGPU_RETURN_IF_ERROR(Check(event, HandleType::kEvent));
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    return driver_.RecordEvent(event, stream);
  }

  // Memory is not pooled: other libraries could not have what a pool holds.
  Result<void*> Allocate(uint64_t bytes, bool host_shared,
                         MgpuStream stream) override {
    auto memory =
        WithRoom([&] { return driver_.Allocate(bytes, host_shared, stream); });
    if (memory) return memory;
    return InContext(Format("cannot allocate {} bytes", bytes), memory.error());
  }

  Status Free(void* address, MgpuStream stream) override {
    const Status freed = driver_.Free(address, stream);
    if (freed) return {};
    return InContext(Format("cannot free {}", address), freed.error());
  }

  Status Copy(void* to, const void* from, size_t bytes,
              MgpuStream stream) override {
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    const Status copied = driver_.Copy(to, from, bytes, stream);
    if (copied) return {};
    return InContext(
        Format("cannot copy {} bytes from {} to {}", bytes, from, to),
        copied.error());
  }

  Status Fill(void* to, uint32_t value, size_t element_bytes, size_t count,
              MgpuStream stream) override {
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    const Status filled = driver_.Fill(to, value, element_bytes, count, stream);
    if (filled) return {};
    return InContext(
        Format("cannot fill {} bytes at {}", element_bytes * count, to),
        filled.error());
  }

 private:
  // Fails if `handle` is known not to be a live one of the type `wanted`. What
  // was known before a reset says nothing against it.
  Result<HandleInfo> Check(const void* handle, HandleType wanted) {
    const HandleInfo info = handles_.Find(handle);
    if (info.type == wanted && !info.pooled) return info;
    if (info.type == HandleType::kForeign || driver_.WasReset(info.context))
      return HandleInfo();
    return WrongHandle(handle, info, wanted);
  }

  // For a handle that is no event. If it is a stream, reports so and gives it,
  // to stand for its work so far.
  Result<MgpuStream> MistakenStream(MgpuEvent event) {
    const HandleInfo info = handles_.Find(event);
    Failure wrong = WrongHandle(event, info, HandleType::kEvent);
    if (info.type != HandleType::kStream || info.pooled) return wrong;
    const Failure advised = wrong.WithAdvice(
        "MLIR emits this when a token crosses scf.for, a function argument or "
        "an async.yield. Wait for the token before it crosses.");
    findings_.Report(FindingOf(advised.value()));
    return reinterpret_cast<MgpuStream>(event);
  }

  template <typename Handle>
  Result<Handle> Create(HandleType type, Result<Handle> (Backend::*create)()) {
    const int device = driver_.CurrentDevice();
    while (const auto pooled = handles_.Take(type, device, /*spared=*/1)) {
      if (driver_.WasReset(pooled->context)) continue;
      const auto handle = static_cast<Handle>(pooled->handle);
      if (pooled->renewed || pools_->Renew(handle)) {
        handles_.Set(handle, {type, pooled->context});
        return handle;
      }
      MGPU_RETURN_IF_ERROR(Pool(handle, {type, pooled->context}));
      break;
    }
    MGPU_ASSIGN_OR_RETURN(const Handle handle,
                          WithRoom([&] { return (driver_.*create)(); }));
    handles_.Set(handle, {type, {device, driver_.ContextId(device)}});
    return handle;
  }

  // Renewing a stream takes a tenth of a launch's round trip, and nothing from
  // a caller that is about to wait for the GPU anyway.
  void RenewNextStream() {
    has_stream_to_renew_.store(false, std::memory_order_relaxed);
    auto next = handles_.Take(HandleType::kStream, driver_.CurrentDevice(),
                              /*spared=*/0);
    if (!next || driver_.WasReset(next->context)) return;
    next->renewed =
        next->renewed || pools_->Renew(static_cast<MgpuStream>(next->handle));
    handles_.PutBack(HandleType::kStream, *next);
  }

  // A handle without a context is foreign, or its reset could not be seen.
  bool MayPool(const HandleInfo& info) const {
    return pools_ != nullptr && info.context.id != 0;
  }

  template <typename Handle>
  Status Pool(Handle handle, const HandleInfo& info) {
    const std::optional<DriverHandles::Pooled> oldest =
        handles_.Put(handle, info);
    if (!oldest || driver_.WasReset(oldest->context)) return {};
    return GiveBack(static_cast<Handle>(oldest->handle));
  }

  template <typename Handle>
  Status Destroy(Handle handle, const HandleInfo& info) {
    handles_.Forget(handle);
    const bool is_gone =
        info.type != HandleType::kForeign && driver_.WasReset(info.context);
    return is_gone ? Status() : GiveBack(handle);
  }

  Status GiveBack(MgpuStream stream) { return driver_.DestroyStream(stream); }
  Status GiveBack(MgpuEvent event) { return driver_.DestroyEvent(event); }

  // Makes `call`, and again with the idle modules unloaded if memory ran out.
  template <typename Call>
  auto WithRoom(Call call) -> decltype(call()) {
    auto result = call();
    if (!result && result.error().kind == Kind::kOutOfMemory &&
        modules_.Release())
      result = call();
    return result;
  }

  template <typename Call>
  Status CheckedLaunch(const LaunchConfig& config, MgpuStream stream,
                       Call launch) {
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    if (!FitsTheDriver(config)) {
      return ExplainLaunch(
          {Kind::kInvalidArgument, "a size is negative or past 32 bits"},
          config);
    }
    const Status launched = WithRoom(launch);
    if (launched) return {};
    return ExplainLaunch(launched.error(), config);
  }

  Driver& driver_;
  FindingSink& findings_;
  const bool chosen_by_auto_;
  PoolSupport* const pools_;  // Null if nothing is pooled.
  DriverHandles handles_;
  std::atomic<bool> has_stream_to_renew_ = false;
  ModuleCache modules_;
};

}  // namespace

std::unique_ptr<Backend> WithChecksAndPools(std::unique_ptr<Driver> driver,
                                            const BackendContext& context) {
  return std::make_unique<DriverBackend>(std::move(driver), context);
}

}  // namespace mgpu::driver

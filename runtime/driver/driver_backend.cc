#include "runtime/driver/driver_backend.h"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/call.h"
#include "runtime/driver/driver.h"
#include "runtime/driver/handle_pool.h"
#include "runtime/driver/handle_table.h"
#include "runtime/driver/memory_pool.h"
#include "runtime/driver/module_cache.h"
#include "runtime/finding.h"
#include "runtime/format.h"
#include "runtime/forwarding_backend.h"
#include "runtime/result.h"

namespace mgpu::driver {
namespace {

std::string_view Describe(HandleType type) {
  switch (type) {
    case HandleType::kStream:
      return "a stream";
    case HandleType::kEvent:
      return "an event";
    case HandleType::kModule:
      return "a module";
    case HandleType::kPooledStream:
      return "a destroyed stream";
    case HandleType::kPooledEvent:
      return "a destroyed event";
    case HandleType::kPooledModule:
      return "an unloaded module";
    case HandleType::kForeign:
      break;
  }
  return "a foreign handle";
}

[[gnu::cold]] Failure WrongHandle(const void* handle, HandleType found,
                                  HandleType wanted) {
  const bool destroyed =
      found == HandleType::kPooledStream || found == HandleType::kPooledEvent;
  return Fail(Kind::kInvalidHandle, "{} is {}, where {} is needed{}", handle,
              Describe(found), Describe(wanted),
              destroyed ? "\nMLIR emits this for an event token with two uses, "
                          "and for a gpu.wait on two tokens of one stream."
                        : "");
}

std::string Describe(const Dim3& size) {
  return Format("{}x{}x{}", size.x, size.y, size.z);
}

// Puts what the call was for before the driver's own words.
[[gnu::cold]] Failure Explain(const Error& error, const std::string& attempt) {
  return Fail(error.kind, "cannot {}: {}", attempt, error.message);
}

[[gnu::cold]] Failure ExplainLaunch(const Error& error,
                                    const LaunchConfig& config) {
  return Explain(
      error,
      Format(
          "launch {} blocks of {} threads{} with {} bytes of dynamic shared "
          "memory",
          Describe(config.grid), Describe(config.block),
          config.cluster ? " in clusters of " + Describe(*config.cluster) : "",
          config.shared_bytes));
}

// Drivers take 32 bits, so a size outside them could wrap to a valid one.
Status CheckLaunchRange(const LaunchConfig& config) {
  const auto fits = [](const Dim3& size) {
    return static_cast<uint64_t>(size.x | size.y | size.z) <=
           std::numeric_limits<uint32_t>::max();
  };
  if (fits(config.grid) && fits(config.block) &&
      fits(config.cluster.value_or(Dim3{})) && config.shared_bytes >= 0) {
    return {};
  }
  return Fail(Kind::kInvalidArgument, "a size is negative or past 32 bits");
}

class DriverBackend final : public ForwardingBackend {
 public:
  DriverBackend(std::unique_ptr<Driver> driver, const BackendContext& context)
      : ForwardingBackend(std::move(driver)),
        driver_(static_cast<Driver&>(inner())),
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
    MGPU_RETURN_IF_ERROR(Check(module, HandleType::kModule));
    return modules_.Unload(module);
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
    return Create(streams_, HandleType::kStream, &Driver::CreateStream);
  }

  Status DestroyStream(MgpuStream stream) override {
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    if (Keep(streams_, stream, HandleType::kPooledStream)) return {};
    return driver_.DestroyStream(stream);
  }

  Status SynchronizeStream(MgpuStream stream) override {
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    streams_.Prepare();
    return driver_.SynchronizeStream(stream);
  }

  Status WaitEvent(MgpuStream stream, MgpuEvent event) override {
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    if (IsEvent(event)) [[likely]] {
      return driver_.WaitEvent(stream, event);
    }
    MGPU_ASSIGN_OR_RETURN(const MgpuStream source, MistakenStream(event));
    MGPU_ASSIGN_OR_RETURN(const MgpuEvent stand_in, driver_.CreateEvent());
    const Status waited = driver_.RecordEvent(stand_in, source).and_then([&] {
      return driver_.WaitEvent(stream, stand_in);
    });
    MGPU_RETURN_IF_ERROR(driver_.DestroyEvent(stand_in));
    return waited;
  }

  Result<MgpuEvent> CreateEvent() override {
    return Create(events_, HandleType::kEvent, &Driver::CreateEvent);
  }

  Status DestroyEvent(MgpuEvent event) override {
    if (!IsEvent(event)) {
      MGPU_RETURN_IF_ERROR(MistakenStream(event));
      return {};
    }
    if (Keep(events_, event, HandleType::kPooledEvent)) return {};
    return driver_.DestroyEvent(event);
  }

  Status SynchronizeEvent(MgpuEvent event) override {
    if (IsEvent(event)) [[likely]] {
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
  Result<void*> Allocate(uint64_t bytes, bool host_shared,
                         MgpuStream stream) override {
    Result<void*> memory = WithRoom([&] {
      return pool_ && !host_shared
                 ? memory_.Allocate(bytes)
                 : driver_.Allocate(bytes, host_shared, stream);
    });
    if (memory) return memory;
    return Explain(memory.error(), Format("allocate {} bytes", bytes));
  }

  Status Free(void* address, MgpuStream stream) override {
    const Status freed =
        pool_ ? memory_.Free(address) : driver_.Free(address, stream);
    if (freed) return {};
    return Explain(freed.error(), Format("free {}", address));
  }

  Status Copy(void* to, const void* from, size_t bytes,
              MgpuStream stream) override {
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    const Status copied = driver_.Copy(to, from, bytes, stream);
    if (copied) return {};
    return Explain(copied.error(),
                   Format("copy {} bytes from {} to {}", bytes, from, to));
  }

  Status Fill(void* to, uint32_t value, size_t element_bytes, size_t count,
              MgpuStream stream) override {
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    const Status filled = driver_.Fill(to, value, element_bytes, count, stream);
    if (filled) return {};
    return Explain(filled.error(),
                   Format("fill {} bytes at {}", element_bytes * count, to));
  }

 private:
  Status Check(const void* handle, HandleType wanted) const {
    const HandleType found = handles_.Find(handle).type;
    if (found == wanted || found == HandleType::kForeign) [[likely]] {
      return {};
    }
    return WrongHandle(handle, found, wanted);
  }

  bool IsEvent(MgpuEvent event) const {
    const HandleType found = handles_.Find(event).type;
    return found == HandleType::kEvent || found == HandleType::kForeign;
  }

  // For a handle that is no event. If it is a stream, reports so and gives it,
  // to stand for its work so far.
  [[gnu::cold]] Result<MgpuStream> MistakenStream(MgpuEvent event) {
    const void* handle = event;
    const HandleType found = handles_.Find(handle).type;
    Failure wrong = WrongHandle(handle, found, HandleType::kEvent);
    if (found != HandleType::kStream) return wrong;
    findings_.Report(
        {.kind = Kind::kInvalidHandle,
         .summary = wrong.value().message,
         .notes = {{Format("in {}", CurrentCall().function), CurrentCall()}},
         .advice = "MLIR emits this when a token crosses scf.for, a function "
                   "argument or an async.yield. Wait for the token before it "
                   "crosses."});
    return reinterpret_cast<MgpuStream>(event);
  }

  // Makes `call`, and again with the pools given back if memory ran out.
  template <typename Call>
  auto WithRoom(Call call) -> decltype(call()) {
    auto result = call();
    if (!result && result.error().kind == Kind::kOutOfMemory) [[unlikely]] {
      const bool had_memory = memory_.Release();
      if (modules_.Release() || had_memory) result = call();
    }
    return result;
  }

  template <typename Call>
  Status CheckedLaunch(const LaunchConfig& config, MgpuStream stream,
                       Call launch) {
    MGPU_RETURN_IF_ERROR(Check(stream, HandleType::kStream));
    const Status launched =
        CheckLaunchRange(config).and_then([&] { return WithRoom(launch); });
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

  Driver& driver_;
  FindingSink& findings_;
  const bool pool_;
  HandleTable handles_;
  HandlePool streams_;
  HandlePool events_;
  MemoryPool memory_;
  ModuleCache modules_;
};

}  // namespace

std::unique_ptr<Backend> MakeDriverBackend(std::unique_ptr<Driver> driver,
                                           const BackendContext& context) {
  return std::make_unique<DriverBackend>(std::move(driver), context);
}

}  // namespace mgpu::driver

#include "runtime/trace/tracing_backend.h"

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <utility>

#include "runtime/devices/thread_devices.h"
#include "runtime/forwarding_backend.h"
#include "support/format.h"
#include "support/text.h"

namespace mgpu {
namespace {

using Role = TracedCall::Role;

// Names for handles and addresses that are the same on every run. Thread-safe.
class Names {
 public:
  // Numbers a handle that `create` makes. Holding the lock meanwhile keeps the
  // numbers in step with the backend's.
  template <typename Handle>
  Result<Handle> Add(Backend& backend, Result<Handle> (Backend::*create)()) {
    Numbers& numbers = std::is_same_v<Handle, MgpuStream> ? streams_ : events_;
    const std::lock_guard lock(mutex_);
    Result<Handle> handle = (backend.*create)();
    if (handle) numbers.by_handle[*handle] = ++numbers.made;
    return handle;
  }

  void ChooseDevice(int device) { devices_.Choose(device); }

  std::string Stream(MgpuStream stream) {
    const int device = devices_.Current();
    if (stream == nullptr) {
      return device == 0 ? "the default stream"
                         : Format("the default stream of device {}", device);
    }
    const std::lock_guard lock(mutex_);
    if (const auto known = streams_.by_handle.find(stream);
        known != streams_.by_handle.end()) {
      return Format("stream #{}", known->second);
    }
    return Format(
        "foreign stream {}",
        foreign_streams_.try_emplace(stream, foreign_streams_.size() + 1)
            .first->second);
  }

  // 0 for a handle that is no event.
  uint64_t Event(MgpuEvent event) {
    const std::lock_guard lock(mutex_);
    const auto known = events_.by_handle.find(event);
    return known == events_.by_handle.end() ? 0 : known->second;
  }

  void AddKernel(MgpuFunction function, const char* name) {
    const std::lock_guard lock(mutex_);
    kernels_[function] = "kernel " + QuotedSymbol(name);
  }

  std::string Kernel(MgpuFunction function) {
    const std::lock_guard lock(mutex_);
    const auto known = kernels_.find(function);
    return known == kernels_.end() ? "kernel" : known->second;
  }

  void AddBuffer(const void* address, uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    buffer_bytes_[reinterpret_cast<uintptr_t>(address)] = bytes;
  }

  void RemoveBuffer(const void* address) {
    const std::lock_guard lock(mutex_);
    buffer_bytes_.erase(reinterpret_cast<uintptr_t>(address));
  }

  // "device" or "host".
  std::string_view Side(const void* address) {
    const auto at = reinterpret_cast<uintptr_t>(address);
    const std::lock_guard lock(mutex_);
    auto buffer = buffer_bytes_.upper_bound(at);
    if (buffer == buffer_bytes_.begin()) return "host";
    --buffer;
    return at - buffer->first < buffer->second ? "device" : "host";
  }

 private:
  struct Numbers {
    uint64_t made = 0;
    std::unordered_map<const void*, uint64_t> by_handle;
  };

  ThreadDevices devices_;
  std::mutex mutex_;
  Numbers streams_;
  Numbers events_;
  std::unordered_map<const void*, uint64_t> foreign_streams_;
  std::unordered_map<const void*, std::string> kernels_;
  std::map<uintptr_t, uint64_t> buffer_bytes_;
};

class TracingBackend final : public ForwardingBackend {
 public:
  TracingBackend(std::unique_ptr<Backend> inner, Trace& trace)
      : ForwardingBackend(std::move(inner)), trace_(trace) {
    if (std::string_view(Name()) != "sim") trace_.DrawWorkWhenQueued();
  }

  Status SetDevice(int device) override {
    return Traced({.label = Format("use device {}", device)}, [&] {
      return inner().SetDevice(device).map(
          [&] { names_.ChooseDevice(device); });
    });
  }

  Result<MgpuModule> LoadModule(const ModuleImage& image) override {
    return Traced({.label = "load a module"},
                  [&] { return inner().LoadModule(image); });
  }
  Status UnloadModule(MgpuModule module) override {
    return Traced({.label = "unload a module"},
                  [&] { return inner().UnloadModule(module); });
  }
  Result<MgpuFunction> GetFunction(MgpuModule module,
                                   const char* name) override {
    Result<MgpuFunction> function = Traced({.label = "look up a kernel"}, [&] {
      return inner().GetFunction(module, name);
    });
    if (function) names_.AddKernel(*function, name);
    return function;
  }
  Status Launch(MgpuFunction function, const LaunchConfig& config,
                MgpuStream stream) override {
    return Traced({Role::kWork, names_.Kernel(function), names_.Stream(stream)},
                  [&] { return inner().Launch(function, config, stream); });
  }
  Status LaunchRegistered(const void* key, const LaunchConfig& config,
                          MgpuStream stream) override {
    return Traced(
        {Role::kWork, "registered kernel", names_.Stream(stream)},
        [&] { return inner().LaunchRegistered(key, config, stream); });
  }

  Result<MgpuStream> CreateStream() override {
    return Traced({.label = "create a stream"},
                  [&] { return names_.Add(inner(), &Backend::CreateStream); });
  }
  Status DestroyStream(MgpuStream stream) override {
    return Traced({Role::kOther, "destroy " + names_.Stream(stream)},
                  [&] { return inner().DestroyStream(stream); });
  }
  Status SynchronizeStream(MgpuStream stream) override {
    const std::string name = names_.Stream(stream);
    return Traced({Role::kHostWait, "wait for " + name, name},
                  [&] { return inner().SynchronizeStream(stream); });
  }
  Status WaitEvent(MgpuStream stream, MgpuEvent event) override {
    return Traced(
        OnEvent(Role::kStreamWait, "wait for", event, names_.Stream(stream)),
        [&] { return inner().WaitEvent(stream, event); });
  }

  Result<MgpuEvent> CreateEvent() override {
    return Traced({.label = "create an event"},
                  [&] { return names_.Add(inner(), &Backend::CreateEvent); });
  }
  Status DestroyEvent(MgpuEvent event) override {
    return Traced(OnEvent(Role::kOther, "destroy", event),
                  [&] { return inner().DestroyEvent(event); });
  }
  Status SynchronizeEvent(MgpuEvent event) override {
    return Traced(OnEvent(Role::kHostWait, "wait for", event),
                  [&] { return inner().SynchronizeEvent(event); });
  }
  Status RecordEvent(MgpuEvent event, MgpuStream stream) override {
    return Traced(
        OnEvent(Role::kRecord, "record", event, names_.Stream(stream)),
        [&] { return inner().RecordEvent(event, stream); });
  }

  Result<void*> Allocate(uint64_t bytes, bool host_shared,
                         MgpuStream stream) override {
    Result<void*> address =
        Traced({.label = Format("allocate {} {}bytes", bytes,
                                host_shared ? "host-shared " : "")},
               [&] { return inner().Allocate(bytes, host_shared, stream); });
    if (address) names_.AddBuffer(*address, bytes);
    return address;
  }
  Status Free(void* address, MgpuStream stream) override {
    names_.RemoveBuffer(address);
    return Traced({Role::kOther, "free", names_.Stream(stream)},
                  [&] { return inner().Free(address, stream); });
  }
  Status Copy(void* to, const void* from, size_t bytes,
              MgpuStream stream) override {
    return Traced({WorkUnlessEmpty(bytes),
                   Format("copy {} bytes, {} to {}", bytes, names_.Side(from),
                          names_.Side(to)),
                   names_.Stream(stream)},
                  [&] { return inner().Copy(to, from, bytes, stream); });
  }
  Status Fill(void* to, uint32_t value, size_t element_bytes, size_t count,
              MgpuStream stream) override {
    return Traced(
        {WorkUnlessEmpty(count), Format("fill {} bytes", element_bytes * count),
         names_.Stream(stream)},
        [&] { return inner().Fill(to, value, element_bytes, count, stream); });
  }
  Status Register(void* address, uint64_t bytes) override {
    return Traced({.label = Format("register {} bytes", bytes)},
                  [&] { return inner().Register(address, bytes); });
  }
  Status Unregister(void* address) override {
    return Traced({.label = "unregister"},
                  [&] { return inner().Unregister(address); });
  }

 private:
  static Role WorkUnlessEmpty(size_t size) {
    return size == 0 ? Role::kOther : Role::kWork;
  }

  TracedCall OnEvent(Role role, std::string_view verb, MgpuEvent event,
                     std::string stream = "") {
    const uint64_t number = names_.Event(event);
    if (number == 0)
      return {Role::kOther, Format("{} an unknown event", verb),
              std::move(stream)};
    return {role, Format("{} event #{}", verb, number), std::move(stream),
            number};
  }

  template <typename Body>
  std::invoke_result_t<Body> Traced(const TracedCall& call, Body body) {
    trace_.BeginCall(call);
    auto result = body();
    trace_.EndCall(call, result.has_value());
    return result;
  }

  Trace& trace_;
  Names names_;
};

}  // namespace

std::unique_ptr<Backend> WithTracing(std::unique_ptr<Backend> backend,
                                     Trace& trace) {
  return std::make_unique<TracingBackend>(std::move(backend), trace);
}

}  // namespace mgpu

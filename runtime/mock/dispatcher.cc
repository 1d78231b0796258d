#include "runtime/mock/dispatcher.h"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/backend_factory.h"
#include "runtime/result.h"

namespace mgpu {
namespace mock {
namespace {

struct State {
  std::mutex mutex;
  std::map<std::string, void*> functions;
  std::set<void*> allocations;
};

State& Shared() {
  static auto* const state = new State;
  return *state;
}

constinit std::atomic<Backend*> current = nullptr;

// Calls `method` of the current mock. Without one, it gives `fallback`.
#define MGPU_DISPATCH(method, arguments, fallback)            \
  if (Backend* mock = current) return mock->method arguments; \
  return fallback

class Dispatcher final : public Backend {
 public:
  const char* Name() const override { return "mock"; }
  bool IsTestDouble() const override { return true; }
  std::vector<std::string> DescribeDevices() override {
    MGPU_DISPATCH(DescribeDevices, (), {});
  }
  Status SetDevice(int device) override {
    MGPU_DISPATCH(SetDevice, (device), {});
  }
  Result<MgpuModule> LoadModule(const ModuleImage& image) override {
    MGPU_DISPATCH(LoadModule, (image), static_cast<MgpuModule>(NewHandle()));
  }
  Status UnloadModule(MgpuModule module) override {
    MGPU_DISPATCH(UnloadModule, (module), {});
  }
  Result<MgpuFunction> GetFunction(MgpuModule module,
                                   const char* name) override {
    MGPU_DISPATCH(GetFunction, (module, name), FunctionNamed(name));
  }
  Status Launch(MgpuFunction function, const LaunchConfig& config,
                MgpuStream stream) override {
    MGPU_DISPATCH(Launch, (function, config, stream), {});
  }
  Status LaunchRegistered(const void* key, const LaunchConfig& config,
                          MgpuStream stream) override {
    MGPU_DISPATCH(LaunchRegistered, (key, config, stream), {});
  }
  Result<MgpuStream> CreateStream() override {
    MGPU_DISPATCH(CreateStream, (), static_cast<MgpuStream>(NewHandle()));
  }
  Status DestroyStream(MgpuStream stream) override {
    MGPU_DISPATCH(DestroyStream, (stream), {});
  }
  Status SynchronizeStream(MgpuStream stream) override {
    MGPU_DISPATCH(SynchronizeStream, (stream), {});
  }
  Status WaitEvent(MgpuStream stream, MgpuEvent event) override {
    MGPU_DISPATCH(WaitEvent, (stream, event), {});
  }
  Result<MgpuEvent> CreateEvent() override {
    MGPU_DISPATCH(CreateEvent, (), static_cast<MgpuEvent>(NewHandle()));
  }
  Status DestroyEvent(MgpuEvent event) override {
    MGPU_DISPATCH(DestroyEvent, (event), {});
  }
  Status SynchronizeEvent(MgpuEvent event) override {
    MGPU_DISPATCH(SynchronizeEvent, (event), {});
  }
  Status RecordEvent(MgpuEvent event, MgpuStream stream) override {
    MGPU_DISPATCH(RecordEvent, (event, stream), {});
  }
  Result<void*> Allocate(uint64_t bytes, bool host_shared,
                         MgpuStream stream) override {
    MGPU_DISPATCH(Allocate, (bytes, host_shared, stream),
                  mock::Allocate(bytes));
  }
  Status Free(void* address, MgpuStream stream) override {
    MGPU_DISPATCH(Free, (address, stream), mock::Free(address));
  }
  Status Copy(void* to, const void* from, size_t bytes,
              MgpuStream stream) override {
    MGPU_DISPATCH(Copy, (to, from, bytes, stream), {});
  }
  Status Fill(void* to, uint32_t value, size_t element_bytes, size_t count,
              MgpuStream stream) override {
    MGPU_DISPATCH(Fill, (to, value, element_bytes, count, stream), {});
  }
  Status Register(void* address, uint64_t bytes) override {
    MGPU_DISPATCH(Register, (address, bytes), {});
  }
  Status Unregister(void* address) override {
    MGPU_DISPATCH(Unregister, (address), {});
  }
  Result<void*> DeviceAddress(void* registered) override {
    MGPU_DISPATCH(DeviceAddress, (registered), registered);
  }
  Status EncodeTensorMap(const TensorMapSpec& spec, void* map) override {
    MGPU_DISPATCH(EncodeTensorMap, (spec, map), {});
  }
};

}  // namespace

// Small numbers, which read well in a failed expectation.
void* NewHandle() {
  static constinit std::atomic<uintptr_t> last = 0;
  return reinterpret_cast<void*>(last += 0x100);
}

MgpuFunction FunctionNamed(const char* name) {
  const std::lock_guard lock(Shared().mutex);
  void*& function = Shared().functions[name];
  if (function == nullptr) function = NewHandle();
  return static_cast<MgpuFunction>(function);
}

Result<void*> Allocate(uint64_t bytes) {
  void* address = std::calloc(bytes, 1);
  if (address == nullptr) {
    return Fail(Kind::kOutOfMemory, "the host has no {} bytes", bytes);
  }
  const std::lock_guard lock(Shared().mutex);
  Shared().allocations.insert(address);
  return address;
}

Status Free(void* address) {
  const std::lock_guard lock(Shared().mutex);
  if (Shared().allocations.erase(address) != 0) std::free(address);
  return {};
}

Backend* SendCallsTo(Backend* backend) { return current.exchange(backend); }

}  // namespace mock

Result<std::unique_ptr<Backend>> CreateBackend(const BackendContext&,
                                               const void* /*image*/) {
  return std::make_unique<mock::Dispatcher>();
}

std::string DescribeBackends(const BackendContext&) {
  return "mock: available\n";
}

}  // namespace mgpu

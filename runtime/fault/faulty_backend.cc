#include "runtime/fault/faulty_backend.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "runtime/forwarding_backend.h"

namespace mgpu {
namespace {

using Site = Fault::Site;

class FaultyBackend final : public ForwardingBackend {
 public:
  FaultyBackend(std::unique_ptr<Backend> inner, std::vector<Fault> faults)
      : ForwardingBackend(std::move(inner)), faults_(std::move(faults)) {}

  Result<void*> Allocate(uint64_t bytes, bool host_shared,
                         MgpuStream stream) override {
    MGPU_RETURN_IF_ERROR(DeviceStatus());
    if (IsDue(Site::kAlloc)) {
      return Fail(Kind::kOutOfMemory,
                  "cannot allocate {} bytes, as MGPU_FAULT asked", bytes);
    }
    return inner().Allocate(bytes, host_shared, stream);
  }
  Result<MgpuModule> LoadModule(const ModuleImage& image) override {
    MGPU_RETURN_IF_ERROR(DeviceStatus());
    if (IsDue(Site::kLoad)) {
      return Fail(Kind::kInvalidArgument,
                  "the module does not load, as MGPU_FAULT asked");
    }
    return inner().LoadModule(image);
  }
  Status Launch(MgpuFunction function, const LaunchConfig& config,
                MgpuStream stream) override {
    return CountLaunch().and_then(
        [&] { return inner().Launch(function, config, stream); });
  }
  Status LaunchRegistered(const void* key, const LaunchConfig& config,
                          MgpuStream stream) override {
    return CountLaunch().and_then(
        [&] { return inner().LaunchRegistered(key, config, stream); });
  }
  Status Copy(void* to, const void* from, size_t bytes,
              MgpuStream stream) override {
    return CountOperation().and_then(
        [&] { return inner().Copy(to, from, bytes, stream); });
  }
  Status Fill(void* to, uint32_t value, size_t element_bytes, size_t count,
              MgpuStream stream) override {
    return CountOperation().and_then(
        [&] { return inner().Fill(to, value, element_bytes, count, stream); });
  }

  Result<MgpuFunction> GetFunction(MgpuModule module,
                                   const char* name) override {
    return UnlessLost(&Backend::GetFunction, module, name);
  }
  Result<MgpuStream> CreateStream() override {
    return UnlessLost(&Backend::CreateStream);
  }
  Result<MgpuEvent> CreateEvent() override {
    return UnlessLost(&Backend::CreateEvent);
  }
  Status WaitEvent(MgpuStream stream, MgpuEvent event) override {
    return UnlessLost(&Backend::WaitEvent, stream, event);
  }
  Status RecordEvent(MgpuEvent event, MgpuStream stream) override {
    return UnlessLost(&Backend::RecordEvent, event, stream);
  }
  Status Register(void* address, uint64_t bytes) override {
    return UnlessLost(&Backend::Register, address, bytes);
  }
  Result<void*> DeviceAddress(void* registered) override {
    return UnlessLost(&Backend::DeviceAddress, registered);
  }
  Status EncodeTensorMap(const TensorMapSpec& spec, void* map) override {
    return UnlessLost(&Backend::EncodeTensorMap, spec, map);
  }

  Status UnloadModule(MgpuModule module) override {
    return OrLost(inner().UnloadModule(module));
  }
  Status DestroyStream(MgpuStream stream) override {
    return OrLost(inner().DestroyStream(stream));
  }
  Status SynchronizeStream(MgpuStream stream) override {
    return OrLost(inner().SynchronizeStream(stream));
  }
  Status DestroyEvent(MgpuEvent event) override {
    return OrLost(inner().DestroyEvent(event));
  }
  Status SynchronizeEvent(MgpuEvent event) override {
    return OrLost(inner().SynchronizeEvent(event));
  }
  Status Free(void* address, MgpuStream stream) override {
    return OrLost(inner().Free(address, stream));
  }
  Status Unregister(void* address) override {
    return OrLost(inner().Unregister(address));
  }

 private:
  // Counts a call at `site`, and says whether it is one that must fail.
  bool IsDue(Site site) {
    const Fault call = {site, ++counts_[static_cast<size_t>(site)]};
    return std::ranges::find(faults_, call) != faults_.end();
  }

  Status DeviceStatus() const {
    if (!lost_) return {};
    return Fail(Kind::kDriverError, "the device is lost, as MGPU_FAULT asked");
  }

  Status CountOperation() {
    if (IsDue(Site::kDevice)) lost_ = true;
    return DeviceStatus();
  }

  Status CountLaunch() {
    MGPU_RETURN_IF_ERROR(CountOperation());
    if (!IsDue(Site::kLaunch)) return {};
    return Fail(Kind::kDriverError,
                "the kernel does not launch, as MGPU_FAULT asked");
  }

  template <typename T, typename... Parameters, typename... Arguments>
  Result<T> UnlessLost(Result<T> (Backend::*method)(Parameters...),
                       Arguments&... arguments) {
    MGPU_RETURN_IF_ERROR(DeviceStatus());
    return (inner().*method)(arguments...);
  }

  Status OrLost(Status status) const {
    MGPU_RETURN_IF_ERROR(DeviceStatus());
    return status;
  }

  const std::vector<Fault> faults_;
  std::array<std::atomic<uint64_t>, static_cast<size_t>(Site::kDevice) + 1>
      counts_ = {};
  std::atomic<bool> lost_ = false;
};

}  // namespace

std::unique_ptr<Backend> WithFaults(std::unique_ptr<Backend> backend,
                                    std::vector<Fault> faults) {
  return std::make_unique<FaultyBackend>(std::move(backend), std::move(faults));
}

}  // namespace mgpu

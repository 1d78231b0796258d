#include "sim/api/simulator.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "runtime/devices/thread_devices.h"
#include "runtime/registration/registry.h"
#include "sim/api/handles.h"
#include "sim/api/leaks.h"
#include "sim/device/device.h"
#include "sim/ptx/isa/async/tensor_map.h"

namespace mgpu::sim {
namespace {

// Each call takes the device's lock, turns its handles into the device's
// objects, and passes them on.
class Simulator final : public Backend {
 public:
  Simulator(const BackendContext& context, std::unique_ptr<Device> device)
      : context_(context), device_(std::move(device)) {}

  const char* Name() const override { return "sim"; }

  std::vector<std::string> DescribeDevices() override {
    return std::vector(context_.options.devices, device_->Describe());
  }

  Status SetDevice(int device) override {
    if (device < 0 || device >= context_.options.devices) {
      return Fail(Kind::kInvalidArgument,
                  "there is no device {}: the simulator has devices 0 to {}",
                  device, context_.options.devices - 1)
          .WithAdvice("MGPU_DEVICES sets their number.");
    }
    ordinals_.Choose(device);
    return {};
  }

  Result<MgpuModule> LoadModule(const ModuleImage& image) override {
    MGPU_ASSIGN_OR_RETURN(std::shared_ptr<Module> module,
                          device_->LoadModule(image, ordinals_.Current()));
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    return static_cast<MgpuModule>(handles_.Add(std::move(module)));
  }

  Status UnloadModule(MgpuModule module) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    MGPU_RETURN_IF_ERROR(handles_.Find<Module>(module));
    handles_.Remove(module);
    return {};
  }

  Result<MgpuFunction> GetFunction(MgpuModule module,
                                   const char* name) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    MGPU_ASSIGN_OR_RETURN(void* function, handles_.FunctionOf(module, name));
    return static_cast<MgpuFunction>(function);
  }

  Status Launch(MgpuFunction function, const LaunchConfig& config,
                MgpuStream handle) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    MGPU_ASSIGN_OR_RETURN(const auto* kernel,
                          handles_.Find<Function>(function));
    MGPU_ASSIGN_OR_RETURN(Stream* const stream, FindStream(handle));
    return device_->Launch(*kernel, config, *stream);
  }

  Status LaunchRegistered(const void* key, const LaunchConfig& config,
                          MgpuStream stream) override {
    MGPU_ASSIGN_OR_RETURN(const MgpuFunction function,
                          KernelRegistry::Get().Find(*this, key));
    return Launch(function, config, stream);
  }

  Result<MgpuStream> CreateStream() override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    return static_cast<MgpuStream>(
        handles_.Add(streams().CreateStream(ordinals_.Current())));
  }

  Status DestroyStream(MgpuStream handle) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    MGPU_ASSIGN_OR_RETURN(const auto* stream, handles_.Find<Stream>(handle));
    streams().Destroy(*stream);
    handles_.Remove(handle);
    return {};
  }

  Status SynchronizeStream(MgpuStream handle) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    MGPU_ASSIGN_OR_RETURN(Stream* const stream, FindStream(handle));
    streams().Synchronize(*stream);
    return {};
  }

  Status WaitEvent(MgpuStream handle, MgpuEvent event) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    MGPU_ASSIGN_OR_RETURN(Stream* const stream, FindStream(handle));
    return WithAwaited(
        event, [&](auto& awaited) { streams().Wait(*stream, awaited); });
  }

  Result<MgpuEvent> CreateEvent() override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    return static_cast<MgpuEvent>(handles_.Add(
        std::make_shared<Event>(streams().CreateEvent(ordinals_.Current()))));
  }

  Status DestroyEvent(MgpuEvent handle) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    MGPU_ASSIGN_OR_RETURN(const auto* event, handles_.Find<Event>(handle));
    streams().Destroy(*event);
    handles_.Remove(handle);
    return {};
  }

  Status SynchronizeEvent(MgpuEvent event) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    return WithAwaited(event,
                       [&](auto& awaited) { streams().Synchronize(awaited); });
  }

  Status RecordEvent(MgpuEvent event_handle, MgpuStream handle) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    MGPU_ASSIGN_OR_RETURN(auto* event, handles_.Find<Event>(event_handle));
    MGPU_ASSIGN_OR_RETURN(Stream* const stream, FindStream(handle));
    if (event->device != stream->device()) {
      return Fail(Kind::kInvalidHandle,
                  "cannot record event #{} of device {} on {} of device {}",
                  event->id, event->device,
                  handle == nullptr ? "the null stream"
                                    : DescribeStream(stream->id()),
                  stream->device())
          .WithAdvice(
              "Create the event while the stream's device is the default. A "
              "stream of any device may then wait for it.");
    }
    streams().Record(*event, *stream);
    return {};
  }

  Result<void*> Allocate(uint64_t bytes, bool host_shared,
                         MgpuStream stream) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    MGPU_RETURN_IF_ERROR(FindStream(stream));
    return device_->Allocate(bytes, host_shared, ordinals_.Current());
  }

  Status Free(void* address, MgpuStream handle) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    MGPU_ASSIGN_OR_RETURN(Stream* const stream, FindStream(handle));
    return device_->Free(address, *stream);
  }

  Status Copy(void* to, const void* from, size_t bytes,
              MgpuStream handle) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    MGPU_ASSIGN_OR_RETURN(Stream* const stream, FindStream(handle));
    return device_->Copy(to, from, bytes, *stream);
  }

  Status Fill(void* to, uint32_t value, size_t element_bytes, size_t count,
              MgpuStream handle) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    MGPU_ASSIGN_OR_RETURN(Stream* const stream, FindStream(handle));
    return device_->Fill(to, value, element_bytes, count, *stream);
  }

  Status Register(void* address, uint64_t bytes) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    return device_->Register(address, bytes, ordinals_.Current());
  }

  Status Unregister(void* address) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, device_->Enter());
    return device_->Unregister(address);
  }

  Result<void*> DeviceAddress(void* registered) override {
    return device_->DeviceAddress(registered);
  }

  Status EncodeTensorMap(const TensorMapSpec& spec, void* map) override {
    MGPU_RETURN_IF_ERROR(
        CheckHostRange(map, TensorMapSpec::kEncodedBytes, true));
    return ptx::EncodeTensorMap(spec, map);
  }

  void CheckHostAccess(const HostAccess& access) override {
    device_->CheckHostAccess(access);
  }

  void Finish() override {
    const Lock lock = device_->Exit();
    if (lock && context_.options.leaks) {
      ReportLeaks(handles_, device_->memory(), context_.findings);
    }
  }

 private:
  using Lock = Device::Lock;

  Streams& streams() { return device_->streams(); }

  Result<Stream*> FindStream(MgpuStream handle) {
    if (handle == nullptr) return &streams().NullStream(ordinals_.Current());
    return handles_.Find<Stream>(handle);
  }

  // Calls `wait` with the event. MLIR can miscompile a token so that a stream
  // comes in its place: that is a finding, and `wait` gets the stream.
  template <typename Wait>
  Status WithAwaited(MgpuEvent handle, Wait wait) {
    const Result<Event*> event = handles_.Find<Event>(handle);
    if (event) {
      wait(**event);
    } else if (const Result<Stream*> stream = handles_.Find<Stream>(handle)) {
      context_.findings.Report(FindingOf(event.error()));
      wait(**stream);
    } else {
      return Failure(event.error());
    }
    return {};
  }

  const BackendContext context_;
  ThreadDevices ordinals_;
  const std::unique_ptr<Device> device_;
  Handles handles_;  // Under the device's lock.
};

}  // namespace

Result<std::unique_ptr<Backend>> CreateSimulator(
    const BackendContext& context, const ObserverFactory& observer_factory) {
  MGPU_ASSIGN_OR_RETURN(auto device, Device::Create(context, observer_factory));
  return std::make_unique<Simulator>(context, std::move(device));
}

}  // namespace mgpu::sim

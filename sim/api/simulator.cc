#include "sim/api/simulator.h"

#include <unistd.h>

#include <cstdio>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/call.h"
#include "runtime/devices/thread_devices.h"
#include "runtime/registration/registry.h"
#include "sim/api/handles.h"
#include "sim/api/leaks.h"
#include "sim/device/allocations.h"
#include "sim/device/front_ends.h"
#include "sim/device/kernel_work.h"
#include "sim/device/transfers.h"
#include "sim/kernel/module.h"
#include "sim/memory/memory.h"
#include "sim/ptx/isa/async/tensor_map.h"
#include "sim/stream/engine.h"
#include "sim/stream/plan.h"
#include "sim/stream/schedule_log.h"
#include "sim/stream/streams.h"
#include "support/format.h"

namespace mgpu::sim {
namespace {

struct ModuleEntry {
  std::unique_ptr<Module> module;
  std::map<std::string, MgpuFunction, std::less<>> functions;  // Looked up.
};

// Checks each call's arguments, and passes it on to the part that does the
// work.
class Simulator final : public Backend {
 public:
  Simulator(const BackendContext& context, Plan plan,
            std::unique_ptr<ScheduleLog> log, const ObserverFactory& factory)
      : options_(context.options),
        findings_(context.findings),
        log_(std::move(log)),
        memory_(options_),
        front_ends_(options_, memory_, log_ ? log_->kernel_output() : stdout),
        engine_(context, memory_, std::move(plan), log_.get(), factory),
        streams_(engine_, options_.devices,
                 RulesOf(options_.profile).null_stream_blocks) {}

  const char* Name() const override { return "sim"; }

  std::vector<std::string> DescribeDevices() override {
    return std::vector(
        options_.devices,
        Format("simulated sm_90 with {} MiB, on {} threads",
               options_.device_memory >> 20, ThreadCount(options_)));
  }

  Status SetDevice(int device) override {
    if (device < 0 || device >= options_.devices) {
      return Fail(Kind::kInvalidArgument,
                  "there is no device {}: the simulator has devices 0 to {}",
                  device, options_.devices - 1)
          .WithAdvice("MGPU_DEVICES sets their number.");
    }
    devices_.Choose(device);
    return {};
  }

  Result<MgpuModule> LoadModule(const ModuleImage& image) override {
    auto entry = std::make_shared<ModuleEntry>();
    MGPU_ASSIGN_OR_RETURN(entry->module, front_ends_.Load(image, Device()));
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    return static_cast<MgpuModule>(
        handles_.Add(HandleKind::kModule, std::move(entry)));
  }

  Status UnloadModule(MgpuModule module) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    MGPU_ASSIGN_OR_RETURN(const auto* entry,
                          Find<ModuleEntry>(HandleKind::kModule, module));
    for (const auto& [name, function] : entry->functions) {
      handles_.Remove(function);
    }
    handles_.Remove(module);
    return {};
  }

  Result<MgpuFunction> GetFunction(MgpuModule module,
                                   const char* name) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    MGPU_ASSIGN_OR_RETURN(auto* entry,
                          Find<ModuleEntry>(HandleKind::kModule, module));
    const auto known = entry->functions.find(std::string_view(name));
    if (known != entry->functions.end()) return known->second;
    MGPU_ASSIGN_OR_RETURN(auto function, entry->module->Find(name));
    return entry->functions[name] = static_cast<MgpuFunction>(
               handles_.Add(HandleKind::kFunction, std::move(function)));
  }

  Status Launch(MgpuFunction function, const LaunchConfig& config,
                MgpuStream stream) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    MGPU_ASSIGN_OR_RETURN(const auto* kernel,
                          Find<Function>(HandleKind::kFunction, function));
    return QueueLaunch(*kernel, config, stream);
  }

  Status LaunchRegistered(const void* key, const LaunchConfig& config,
                          MgpuStream stream) override {
    MGPU_ASSIGN_OR_RETURN(const MgpuFunction function,
                          KernelRegistry::Get().Find(*this, key));
    return Launch(function, config, stream);
  }

  Result<MgpuStream> CreateStream() override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    return static_cast<MgpuStream>(
        handles_.Add(HandleKind::kStream, streams_.CreateStream(Device())));
  }

  Status DestroyStream(MgpuStream handle) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    MGPU_ASSIGN_OR_RETURN(const auto* stream,
                          Find<Stream>(HandleKind::kStream, handle));
    streams_.Destroy(*stream);
    handles_.Remove(handle);
    return {};
  }

  Status SynchronizeStream(MgpuStream handle) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    MGPU_ASSIGN_OR_RETURN(Stream* const stream, FindStream(handle));
    streams_.Synchronize(*stream);
    return {};
  }

  Status WaitEvent(MgpuStream handle, MgpuEvent event) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    MGPU_ASSIGN_OR_RETURN(Stream* const stream, FindStream(handle));
    return WithAwaited(event,
                       [&](auto& awaited) { streams_.Wait(*stream, awaited); });
  }

  Result<MgpuEvent> CreateEvent() override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    return static_cast<MgpuEvent>(handles_.Add(
        HandleKind::kEvent, std::make_shared<Event>(streams_.CreateEvent())));
  }

  Status DestroyEvent(MgpuEvent handle) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    MGPU_ASSIGN_OR_RETURN(const auto* event,
                          Find<Event>(HandleKind::kEvent, handle));
    streams_.Destroy(*event);
    handles_.Remove(handle);
    return {};
  }

  Status SynchronizeEvent(MgpuEvent event) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    return WithAwaited(event,
                       [&](auto& awaited) { streams_.Synchronize(awaited); });
  }

  Status RecordEvent(MgpuEvent event_handle, MgpuStream handle) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    MGPU_ASSIGN_OR_RETURN(auto* event,
                          Find<Event>(HandleKind::kEvent, event_handle));
    MGPU_ASSIGN_OR_RETURN(Stream* const stream, FindStream(handle));
    streams_.Record(*event, *stream);
    return {};
  }

  Result<void*> Allocate(uint64_t bytes, bool host_shared,
                         MgpuStream stream) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    MGPU_RETURN_IF_ERROR(FindStream(stream));
    return buffers_.Allocate(bytes, host_shared, Device());
  }

  Status Free(void* address, MgpuStream handle) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    MGPU_ASSIGN_OR_RETURN(Stream* const stream, FindStream(handle));
    return buffers_.Free(address, *stream);
  }

  Status Copy(void* to, const void* from, size_t bytes,
              MgpuStream handle) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    MGPU_ASSIGN_OR_RETURN(Stream* const stream, FindStream(handle));
    if (bytes == 0) return {};
    MGPU_ASSIGN_OR_RETURN(PlannedCopy copy,
                          PlanCopy(engine_, findings_,
                                   RulesOf(options_.profile), to, from, bytes));
    if (copy.host_waits) {
      streams_.QueueOnly(*stream, std::move(copy.work));
      streams_.Synchronize(*stream);
    } else {
      streams_.Queue(*stream, std::move(copy.work));
    }
    return {};
  }

  Status Fill(void* to, uint32_t value, size_t element_bytes, size_t count,
              MgpuStream handle) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    MGPU_ASSIGN_OR_RETURN(Stream* const stream, FindStream(handle));
    if (count == 0) return {};
    MGPU_ASSIGN_OR_RETURN(auto fill, PlanFill(engine_, findings_, to, value,
                                              element_bytes, count));
    streams_.Queue(*stream, std::move(fill));
    return {};
  }

  Status Register(void* address, uint64_t bytes) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    return buffers_.Register(address, bytes, Device());
  }

  Status Unregister(void* address) override {
    MGPU_ASSIGN_OR_RETURN(const Lock lock, Enter());
    return buffers_.Unregister(address);
  }

  Result<void*> DeviceAddress(void* registered) override {
    return buffers_.DeviceAddress(registered);
  }

  Status EncodeTensorMap(const TensorMapSpec& spec, void* map) override {
    MGPU_RETURN_IF_ERROR(
        CheckHostRange(map, TensorMapSpec::kEncodedBytes, true));
    return exec::EncodeTensorMap(spec, map);
  }

  void CheckHostAccess(const HostAccess& access) override {
    engine_.observer().OnHostAccess(access);
  }

  void Finish() override {
    // After a fork, the queued work and the host-shared pages are the parent's.
    if (getpid() != process_) return;
    const Result<Lock> lock = Enter();
    if (!lock) return;
    engine_.Exit();
    if (options_.leaks) ReportLeaks(handles_, memory_, findings_);
  }

 private:
  using Lock = std::unique_lock<Engine>;

  Result<Lock> Enter() {
    if (engine_.HeldByThisThread()) {
      return Fail(Kind::kUnsupported,
                  "a call from inside a kernel or a signal handler");
    }
    return Lock(engine_);
  }

  int Device() { return devices_.Current(); }

  template <typename T>
  Result<T*> Find(HandleKind kind, const void* handle) const {
    if (void* found = handles_.Find(kind, handle))
      return static_cast<T*>(found);
    return handles_.Explain(kind, handle);
  }

  Result<Stream*> FindStream(MgpuStream handle) {
    if (handle == nullptr) return &streams_.NullStream(Device());
    return Find<Stream>(HandleKind::kStream, handle);
  }

  // Calls `wait` with the event, or with the stream that was given as one.
  template <typename Wait>
  Status WithAwaited(MgpuEvent handle, Wait wait) {
    if (void* stream = handles_.Find(HandleKind::kStream, handle)) {
      findings_.Report(
          FindingOf(handles_.Explain(HandleKind::kEvent, handle).value()));
      wait(*static_cast<Stream*>(stream));
      return {};
    }
    MGPU_ASSIGN_OR_RETURN(const auto* event,
                          Find<Event>(HandleKind::kEvent, handle));
    if (!event->recorded) WarnUnrecorded(*event);
    wait(*event);
    return {};
  }

  void WarnUnrecorded(const Event& event) const {
    findings_.Report(
        {.kind = Kind::kUnrecordedEvent,
         .severity = Severity::kWarning,
         .summary = Format("event #{} has not been recorded, so a wait for it "
                           "orders nothing",
                           event.id),
         .notes = {{"waited for", CurrentCall()}},
         .advice = "Record the event first: a later record does not count."});
  }

  Status QueueLaunch(const Function& function, const LaunchConfig& config,
                     MgpuStream handle) {
    MGPU_ASSIGN_OR_RETURN(Stream* const stream, FindStream(handle));
    MGPU_ASSIGN_OR_RETURN(auto work,
                          PlanLaunch(function, config, memory_, findings_));
    streams_.Queue(*stream, std::move(work));
    return {};
  }

  ThreadDevices devices_;
  const pid_t process_ = getpid();
  const Options& options_;
  FindingSink& findings_;
  const std::unique_ptr<ScheduleLog> log_;
  Memory memory_;
  FrontEnds front_ends_;
  Engine engine_;
  // The rest is under the engine's lock.
  Streams streams_;
  Allocations buffers_{engine_, streams_, RulesOf(options_.profile)};
  Handles handles_;
};

}  // namespace

Result<std::unique_ptr<Backend>> CreateSimulator(
    const BackendContext& context, const ObserverFactory& observer_factory) {
  MGPU_ASSIGN_OR_RETURN(Plan plan, Plan::For(context.options));
  std::unique_ptr<ScheduleLog> log;
  if (!context.options.schedule_log.empty()) {
    MGPU_ASSIGN_OR_RETURN(log, ScheduleLog::Open(context.options.schedule_log));
  }
  return std::make_unique<Simulator>(context, std::move(plan), std::move(log),
                                     observer_factory);
}

}  // namespace mgpu::sim

#include "tests/drivers/simulated_device.h"

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>

#include "mgpu/mgpu.h"
#include "runtime/call.h"
#include "runtime/finding.h"
#include "runtime/options.h"
#include "runtime/report/render.h"
#include "runtime/result.h"
#include "sim/check/checker.h"

namespace mgpu::driver {
namespace {

thread_local int call_ordinal = 0;
std::atomic<bool> shut_down = false;

class FatalSink final : public FindingSink {
 public:
  void Report(const Finding& finding) override {
    if (finding.severity != Severity::kError) return;
    std::fputs(RenderText(finding, /*colour=*/false).c_str(), stderr);
    std::_Exit(kExitFinding);
  }
};

struct Surroundings {
  Options options;
  FatalSink findings;
};

}  // namespace

SimulatedDevice& SimulatedDevice::Get(Profile profile) {
  static SimulatedDevice* const device = [&] {
    static auto* const kept = new Surroundings{*OptionsFromEnvironment()};
    kept->options.profile = profile;
    kept->options.devices = kDevices;
    kept->options.device_memory = kMemoryBytes;
    std::atexit([] {
      shut_down = true;
      device->device_->Exit();
    });
    return new SimulatedDevice(*sim::Device::Create(
        {kept->options, kept->findings}, sim::CreateChecker));
  }();
  return *device;
}

bool SimulatedDevice::HasShutDown() { return shut_down; }

Status SimulatedDevice::Call(
    const char* name, int ordinal,
    const std::function<Status(SimulatedDevice&)>& body) {
  const CallScope scope(name, nullptr);
  if (ordinal < 0 || ordinal >= kDevices) {
    return Fail(Kind::kInvalidArgument, "there is no device {}", ordinal);
  }
  MGPU_ASSIGN_OR_RETURN(const sim::Device::Lock lock, device_->Enter());
  call_ordinal = ordinal;
  try {
    return body(*this);
  } catch (const tl::bad_expected_access<Error>& failed) {
    return Failure(failed.error());
  }
}

bool SimulatedDevice::IsBusy(const void* stream) {
  const sim::Device::Lock lock = device_->Enter().value();
  return busy_.contains(stream);
}

sim::Stream& SimulatedDevice::StreamOf(const void* handle) {
  return handle == nullptr ? device_->streams().NullStream(call_ordinal)
                           : *handles_.Find<sim::Stream>(handle).value();
}

void SimulatedDevice::MarkBusy(const void* stream) {
  busy_[stream] = {++time_, call_ordinal};
}

Result<void*> SimulatedDevice::LoadModule(const void* image) {
  MGPU_ASSIGN_OR_RETURN(std::shared_ptr<sim::Module> module,
                        device_->LoadModule({image}, call_ordinal));
  return handles_.Add(std::move(module));
}

Result<void*> SimulatedDevice::CreateStream() {
  return handles_.Add(device_->streams().CreateStream(call_ordinal));
}

Result<void*> SimulatedDevice::CreateEvent() {
  return handles_.Add(
      std::make_shared<sim::Event>(device_->streams().CreateEvent()));
}

Result<void*> SimulatedDevice::Allocate(uint64_t bytes, bool host_shared) {
  return device_->Allocate(bytes, host_shared, call_ordinal);
}

Status SimulatedDevice::Register(void* address, uint64_t bytes) {
  return device_->Register(address, bytes, call_ordinal);
}

Status SimulatedDevice::RecordEvent(const void* event, const void* stream) {
  return handles_.Find<sim::Event>(event).map([&](sim::Event* found) {
    device_->streams().Record(*found, StreamOf(stream));
  });
}

Status SimulatedDevice::WaitEvent(const void* stream, const void* event) {
  return handles_.Find<sim::Event>(event).map([&](const sim::Event* found) {
    device_->streams().Wait(StreamOf(stream), *found);
  });
}

Status SimulatedDevice::SynchronizeEvent(const void* event) {
  return handles_.Find<sim::Event>(event).map(
      [&](const sim::Event* found) { device_->streams().Synchronize(*found); });
}

// Other threads may use a stream during a wait, and then it stays busy.
Status SimulatedDevice::SynchronizeStream(const void* stream) {
  const uint64_t start = time_;
  device_->streams().Synchronize(StreamOf(stream));
  const auto use = busy_.find(stream);
  if (stream != nullptr && use != busy_.end() && use->second.time <= start) {
    busy_.erase(use);
  }
  return {};
}

void SimulatedDevice::SynchronizeDevice() {
  const uint64_t start = time_;
  device_->streams().SynchronizeDevice(call_ordinal);
  std::erase_if(busy_, [&](const auto& entry) {
    return entry.second.time <= start && entry.second.ordinal == call_ordinal;
  });
}

}  // namespace mgpu::driver

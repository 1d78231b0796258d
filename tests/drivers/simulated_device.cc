#include "tests/drivers/simulated_device.h"

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <mutex>

#include "mgpu/mgpu.h"
#include "runtime/call.h"
#include "runtime/finding.h"
#include "runtime/options.h"
#include "runtime/report/render.h"
#include "runtime/result.h"
#include "sim/api/simulator.h"
#include "sim/check/checker.h"

namespace mgpu::driver {
namespace {

thread_local int thread_device = 0;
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
      device->Finish();
    });
    return new SimulatedDevice(*sim::CreateSimulator(
        {kept->options, kept->findings}, sim::CreateChecker));
  }();
  return *device;
}

bool SimulatedDevice::HasShutDown() { return shut_down; }

Status SimulatedDevice::Call(
    const char* name, int device,
    const std::function<Status(SimulatedDevice&)>& call) {
  const CallScope scope(name, nullptr);
  MGPU_RETURN_IF_ERROR(SetDevice(device));
  thread_device = device;
  return call(*this);
}

void SimulatedDevice::MarkBusy(const void* handle) {
  const std::lock_guard lock(mutex_);
  busy_[handle] = {++time_, thread_device};
}

bool SimulatedDevice::IsBusy(const void* handle) {
  const std::lock_guard lock(mutex_);
  return busy_.contains(handle);
}

Status SimulatedDevice::SynchronizeStream(MgpuStream stream) {
  if (stream == nullptr) return inner().SynchronizeStream(stream);
  return WaitFor(stream, [&] { return inner().SynchronizeStream(stream); });
}

// Under a vendor's profile a free waits for the device (V3).
Status SimulatedDevice::SynchronizeDevice() {
  return WaitFor(nullptr, [&] {
    return inner().Allocate(1, false, nullptr).and_then([&](void* byte) {
      return inner().Free(byte, nullptr);
    });
  });
}

Status SimulatedDevice::WaitFor(const void* handle,
                                const std::function<Status()>& wait) {
  std::unique_lock lock(mutex_);
  const uint64_t start = time_;
  lock.unlock();
  MGPU_RETURN_IF_ERROR(wait());
  lock.lock();
  std::erase_if(busy_, [&](const auto& entry) {
    const auto& [used, use] = entry;
    return use.time <= start &&
           (handle == nullptr ? use.device == thread_device : used == handle);
  });
  return {};
}

}  // namespace mgpu::driver

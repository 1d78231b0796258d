// A driver that runs nothing and writes down what it is asked to do.

#ifndef MGPU_RUNTIME_DRIVER_TESTING_FAKE_DRIVER_H_
#define MGPU_RUNTIME_DRIVER_TESTING_FAKE_DRIVER_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/driver/driver.h"
#include "runtime/result.h"

namespace mgpu::driver {

// Each module has one variable, "counter", and one attribute. A call beside
// captures is written down with a star. Not thread-safe.
class FakeDriver final : public Driver, public PoolSupport {
 public:
  static constexpr int kFirstCount = 7;

  const char* Name() const override { return "fake"; }
  std::vector<std::string> DescribeDevices() override { return {}; }
  Status SetDevice(int number) override {
    device = number;
    return {};
  }
  int CurrentDevice() override { return device; }
  Vendor vendor() const override { return Vendor::kNvidia; }
  uint64_t ContextId(int number) override { return 1 + 2 * resets + number; }
  PoolSupport* pool_support() override { return this; }

  // What is made next gets the handles of what was made first.
  void Reset() {
    ++resets;
    last_handle = 0;
    counters.clear();
  }
  void BesideCaptures(const std::function<void()>& body) override {
    star_ = "*";
    body();
    star_ = "";
  }
  Status WaitForDevice() override {
    if (cannot_wait) return Fail(Kind::kOutOfMemory, "full");
    return Note("wait for device");
  }

  Result<MgpuModule> LoadModule(const ModuleImage&) override {
    if (free_bytes == 0) return Fail(Kind::kOutOfMemory, "full");
    const auto module = Make<MgpuModule>("load");
    counters[module] = kFirstCount;
    attributes[module] = 0;
    return module;
  }
  Status UnloadModule(MgpuModule module) override {
    counters.erase(module);
    return Note("unload");
  }
  Result<MgpuFunction> GetFunction(MgpuModule module, const char*) override {
    return reinterpret_cast<MgpuFunction>(module);
  }
  std::optional<std::span<std::byte>> FindGlobal(MgpuModule module,
                                                 const char* name) override {
    if (std::strcmp(name, "counter") != 0) return std::nullopt;
    return std::as_writable_bytes(std::span(&counters.at(module), 1));
  }
  std::optional<std::vector<int>> SaveAttributes(MgpuModule module,
                                                 size_t) override {
    return std::vector{attributes.at(module)};
  }
  bool RestoreAttributes(MgpuModule module,
                         std::span<const int> saved) override {
    if (attributes.at(module) < 0) return false;
    attributes[module] = saved[0];
    return true;
  }
  Status CopyNow(void* to, const void* from, size_t bytes) override {
    return Copy(to, from, bytes, nullptr);
  }
  Status Launch(MgpuFunction, const LaunchConfig&, MgpuStream) override {
    return Note("launch");
  }
  Status LaunchRegistered(const void*, const LaunchConfig&,
                          MgpuStream) override {
    return Note("launch");
  }

  Result<MgpuStream> CreateStream() override {
    return Make<MgpuStream>("create stream");
  }
  Status DestroyStream(MgpuStream) override { return Note("destroy stream"); }
  Status SynchronizeStream(MgpuStream) override {
    return Note("wait for stream");
  }
  bool IsCapturing(MgpuStream stream) override {
    return capturing.contains(stream);
  }
  bool Renew(MgpuStream stream) override {
    calls.emplace_back("renew stream");
    return !busy.contains(stream);
  }
  Status WaitEvent(MgpuStream, MgpuEvent) override {
    return Note("queue wait");
  }

  Result<MgpuEvent> CreateEvent() override {
    return Make<MgpuEvent>("create event");
  }
  Status DestroyEvent(MgpuEvent) override { return Note("destroy event"); }
  Status SynchronizeEvent(MgpuEvent) override { return Note("wait for event"); }
  bool Renew(MgpuEvent) override { return Note("renew event").has_value(); }
  Status RecordEvent(MgpuEvent, MgpuStream) override { return Note("record"); }

  Result<void*> Allocate(uint64_t bytes, bool, MgpuStream) override {
    if (bytes > free_bytes) return Fail(Kind::kOutOfMemory, "full");
    free_bytes -= bytes;
    return sizes.emplace(Make<void*>("allocate"), bytes).first->first;
  }
  Status Free(void* address, MgpuStream) override {
    free_bytes += sizes[address];
    sizes.erase(address);
    return Note("free");
  }
  Status Copy(void* to, const void* from, size_t bytes, MgpuStream) override {
    std::memcpy(to, from, bytes);
    return Note("copy");
  }
  Status Fill(void*, uint32_t, size_t, size_t, MgpuStream) override {
    return Note("fill");
  }
  Status Register(void*, uint64_t) override { return Note("register"); }
  Status Unregister(void*) override { return Note("unregister"); }
  Result<void*> DeviceAddress(void* registered) override { return registered; }
  Status EncodeTensorMap(const TensorMapSpec&, void*) override {
    return Note("encode");
  }

  std::vector<std::string> calls;
  int device = 0;
  uint64_t resets = 0;
  bool cannot_wait = false;
  uintptr_t last_handle = 0;
  uint64_t free_bytes = uint64_t{1} << 30;
  std::set<const void*> busy;
  std::set<const void*> capturing;
  std::map<void*, uint64_t> sizes;
  std::map<MgpuModule, int> attributes;  // A negative one cannot be restored.
  std::map<MgpuModule, int> counters;

 private:
  Status Note(const char* call) {
    calls.push_back(call + star_);
    return {};
  }

  template <typename Handle>
  Handle Make(const char* call) {
    calls.push_back(call + star_);
    return reinterpret_cast<Handle>(last_handle += 512);
  }

  std::string star_;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_TESTING_FAKE_DRIVER_H_

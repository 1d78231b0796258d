// The base of backends that wrap another.

#ifndef MGPU_RUNTIME_FORWARDING_BACKEND_H_
#define MGPU_RUNTIME_FORWARDING_BACKEND_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "runtime/backend.h"

namespace mgpu {

// Passes every call on. A wrapper overrides those that it cares about.
class ForwardingBackend : public Backend {
 public:
  explicit ForwardingBackend(std::unique_ptr<Backend> inner)
      : inner_(std::move(inner)) {}

  const char* Name() const override { return inner_->Name(); }
  bool IsTestDouble() const override { return inner_->IsTestDouble(); }
  std::vector<std::string> DescribeDevices() override {
    return inner_->DescribeDevices();
  }
  Status SetDevice(int device) override { return inner_->SetDevice(device); }
  Result<MgpuModule> LoadModule(const ModuleImage& image) override {
    return inner_->LoadModule(image);
  }
  Status UnloadModule(MgpuModule module) override {
    return inner_->UnloadModule(module);
  }
  Result<MgpuFunction> GetFunction(MgpuModule module,
                                   const char* name) override {
    return inner_->GetFunction(module, name);
  }
  Status Launch(MgpuFunction function, const LaunchConfig& config,
                MgpuStream stream) override {
    return inner_->Launch(function, config, stream);
  }
  Status LaunchRegistered(const void* key, const LaunchConfig& config,
                          MgpuStream stream) override {
    return inner_->LaunchRegistered(key, config, stream);
  }
  Result<MgpuStream> CreateStream() override { return inner_->CreateStream(); }
  Status DestroyStream(MgpuStream stream) override {
    return inner_->DestroyStream(stream);
  }
  Status SynchronizeStream(MgpuStream stream) override {
    return inner_->SynchronizeStream(stream);
  }
  Status WaitEvent(MgpuStream stream, MgpuEvent event) override {
    return inner_->WaitEvent(stream, event);
  }
  Result<MgpuEvent> CreateEvent() override { return inner_->CreateEvent(); }
  Status DestroyEvent(MgpuEvent event) override {
    return inner_->DestroyEvent(event);
  }
  Status SynchronizeEvent(MgpuEvent event) override {
    return inner_->SynchronizeEvent(event);
  }
  Status RecordEvent(MgpuEvent event, MgpuStream stream) override {
    return inner_->RecordEvent(event, stream);
  }
  Result<void*> Allocate(uint64_t bytes, bool host_shared,
                         MgpuStream stream) override {
    return inner_->Allocate(bytes, host_shared, stream);
  }
  Status Free(void* address, MgpuStream stream) override {
    return inner_->Free(address, stream);
  }
  Status Copy(void* to, const void* from, size_t bytes,
              MgpuStream stream) override {
    return inner_->Copy(to, from, bytes, stream);
  }
  Status Fill(void* to, uint32_t value, size_t element_bytes, size_t count,
              MgpuStream stream) override {
    return inner_->Fill(to, value, element_bytes, count, stream);
  }
  Status Register(void* address, uint64_t bytes) override {
    return inner_->Register(address, bytes);
  }
  Status Unregister(void* address) override {
    return inner_->Unregister(address);
  }
  Result<void*> DeviceAddress(void* registered) override {
    return inner_->DeviceAddress(registered);
  }
  Status EncodeTensorMap(const TensorMapSpec& spec, void* map) override {
    return inner_->EncodeTensorMap(spec, map);
  }
  void CheckHostAccess(const HostAccess& access) override {
    inner_->CheckHostAccess(access);
  }
  void Finish() override { inner_->Finish(); }

 protected:
  Backend& inner() const { return *inner_; }

 private:
  std::unique_ptr<Backend> inner_;
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_FORWARDING_BACKEND_H_

#include "conformance/harness/program.h"

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <mutex>
#include <vector>

#include "conformance/harness/device.h"
#include "conformance/harness/gate.h"
#include "conformance/kernels/kernels.h"
#include "mgpu/mgpu.h"

namespace mgpu::conformance {
namespace {

constexpr size_t kWord = sizeof(uint32_t);

// Pages of their own: HIP pins whole pages, and refuses to pin one twice.
uint32_t* MapWords(size_t count) {
  void* pages = mmap(nullptr, count * kWord, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) std::abort();
  return static_cast<uint32_t*>(pages);
}

}  // namespace

Program::Program(const Device& device)
    : device_(device),
      registered_(MapWords(kRegisteredWords)),
      setup_(device.abi.StreamCreate()) {
  abi().MemHostRegister(registered_, kRegisteredWords * kWord);
  registered_on_device_ = DeviceAddress(registered_);
}

Program::~Program() {
  for (const Gate& gate : gates_) gate.Open();
  for (MgpuStream stream : streams_) Synchronize(stream);
  for (MgpuEvent event : events_) abi().EventDestroy(event);
  for (MgpuStream stream : streams_) abi().StreamDestroy(stream);
  for (uint32_t* words : allocations_) abi().MemFree(words, setup_);
  Synchronize(setup_);
  abi().StreamDestroy(setup_);
  if (abi().MemHostUnregister != nullptr) {
    abi().MemHostUnregister(registered_);
    munmap(registered_, kRegisteredWords * kWord);
  }
}

bool Program::IsHip() const {
  return device_.amd_kernels || device_.backend == "hip" ||
         device_.profile == "hip";
}

MgpuStream Program::NewStream() {
  MgpuStream stream = abi().StreamCreate();
  const std::lock_guard lock(mutex_);
  return streams_.emplace_back(stream);
}

MgpuEvent Program::NewEvent() {
  MgpuEvent event = abi().EventCreate();
  const std::lock_guard lock(mutex_);
  return events_.emplace_back(event);
}

MgpuEvent Program::Record(MgpuStream stream) {
  MgpuEvent event = NewEvent();
  Record(event, stream);
  return event;
}

void Program::Destroy(MgpuStream stream) {
  {
    const std::lock_guard lock(mutex_);
    std::erase(streams_, stream);
  }
  abi().StreamDestroy(stream);
}

void Program::Destroy(MgpuStream stream, const Gate& gate) {
  if (IsHip()) {
    gate.Blocks([&] { Destroy(stream); });
  } else {
    Destroy(stream);
  }
}

void Program::Destroy(MgpuEvent event) {
  {
    const std::lock_guard lock(mutex_);
    std::erase(events_, event);
  }
  abi().EventDestroy(event);
}

void Program::Record(MgpuEvent event, MgpuStream stream) const {
  abi().EventRecord(event, stream);
}

void Program::Wait(MgpuStream stream, MgpuEvent event) const {
  abi().StreamWaitEvent(stream, event);
}

void Program::Synchronize(MgpuStream stream) const {
  abi().StreamSynchronize(stream);
}

void Program::Synchronize(MgpuEvent event) const {
  abi().EventSynchronize(event);
}

uint32_t* Program::DeviceWords(size_t count) { return Allocate(count, false); }

uint32_t* Program::HostSharedWords(size_t count) {
  return Allocate(count, true);
}

uint32_t* Program::Allocate(size_t count, bool host_shared) {
  auto* words = static_cast<uint32_t*>(
      abi().MemAlloc(count * kWord, setup_, host_shared));
  abi().Memset32(words, 0, count, setup_);
  Synchronize(setup_);
  const std::lock_guard lock(mutex_);
  return allocations_.emplace_back(words);
}

uint32_t* Program::RegisteredWords(size_t count) {
  const std::lock_guard lock(mutex_);
  uint32_t* words = registered_ + registered_used_;
  registered_used_ += count;
  if (registered_used_ > kRegisteredWords) std::abort();
  return words;
}

void Program::Free(uint32_t* words, MgpuStream stream) {
  {
    const std::lock_guard lock(mutex_);
    std::erase(allocations_, words);
  }
  abi().MemFree(words, stream);
}

Gate Program::Close(MgpuStream stream) {
  const Gate gate = Close(stream, RegisteredWords());
  const std::lock_guard lock(mutex_);
  return gates_.emplace_back(gate);
}

Gate Program::Close(MgpuStream stream, uint32_t* flag) const {
  const uint32_t* address = ForKernel(flag);
  Launch(device_.kernels.gate, 1, stream, {&address});
  return {flag, device_.settings.hold_ms};
}

void Program::Store(uint32_t* to, uint32_t value, MgpuStream stream,
                    uint32_t count) const {
  const uint32_t* target = ForKernel(to);
  Launch(device_.kernels.store, count, stream, {&target, &value, &count});
}

void Program::Mix(uint32_t* to, const uint32_t* from, uint32_t salt,
                  MgpuStream stream, uint32_t count) const {
  const uint32_t* target = ForKernel(to);
  const uint32_t* source = ForKernel(from);
  Launch(device_.kernels.mix, count, stream, {&target, &source, &salt, &count});
}

void Program::Stamp(uint32_t* counter, uint32_t* ticket,
                    MgpuStream stream) const {
  const uint32_t* target = ForKernel(ticket);
  Launch(device_.kernels.stamp, 1, stream, {&counter, &target});
}

void Program::Copy(uint32_t* to, const uint32_t* from, MgpuStream stream,
                   size_t count) const {
  abi().Memcpy(to, from, count * kWord, stream);
}

void Program::Launch(MgpuFunction kernel, uint32_t threads, MgpuStream stream,
                     std::initializer_list<const void*> params) const {
  using kernels::kBlockSize;
  abi().LaunchKernel(kernel, (threads + kBlockSize - 1) / kBlockSize, 1, 1,
                     kBlockSize, 1, 1, /*smem=*/0, stream,
                     const_cast<void**>(params.begin()), /*extra=*/nullptr,
                     params.size());
}

const uint32_t* Program::ForKernel(const uint32_t* words) const {
  const uintptr_t offset = (reinterpret_cast<uintptr_t>(words) -
                            reinterpret_cast<uintptr_t>(registered_)) /
                           kWord;
  return offset < kRegisteredWords ? registered_on_device_ + offset : words;
}

uint32_t* Program::DeviceAddress(uint32_t* registered) const {
  if (!IsHip() || abi().MemGetDeviceMemRef1dInt32 == nullptr) return registered;
  auto* words = reinterpret_cast<int32_t*>(registered);
  return static_cast<uint32_t*>(
      abi().MemGetDeviceMemRef1dInt32(words, words, 0, 1, 1).aligned);
}

void Program::WarmUp(const Kernels& kernels) {
  uint32_t* first = DeviceWords();
  uint32_t* second = DeviceWords();
  uint32_t* host = RegisteredWords();
  const uint32_t one = 1;
  Launch(kernels.store, 1, setup_, {&first, &one, &one});
  Launch(kernels.gate, 1, setup_, {&first});
  Launch(kernels.mix, 1, setup_, {&first, &second, &one, &one});
  Launch(kernels.stamp, 1, setup_, {&first, &second});
  Launch(kernels.tally, 1, setup_, {&first});
  Copy(second, first, setup_);
  Copy(host, second, setup_);
  Copy(first, host, setup_);
  if (abi().Memset16 != nullptr) abi().Memset16(first, 0, 2, setup_);
  Synchronize(setup_);
}

}  // namespace mgpu::conformance

// What a test writes its GPU program with.

#ifndef MGPU_CONFORMANCE_HARNESS_PROGRAM_H_
#define MGPU_CONFORMANCE_HARNESS_PROGRAM_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <mutex>
#include <vector>

#include "conformance/harness/device.h"
#include "conformance/harness/gate.h"
#include "mgpu/mgpu.h"
#include "tools/abi/abi.h"

namespace mgpu::conformance {

// Thin calls of the ABI, in 32-bit words. At its end a program opens its gates,
// waits for its streams and releases all that it still owns. A test must itself
// wait for the work of a stream that it destroys. Thread-safe.
class Program {
 public:
  explicit Program(const Device& device);
  ~Program();
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  const Device& device() const { return device_; }
  const tools::Abi& abi() const { return device_.abi; }
  // Whether the few promises that HIP does not make are off.
  bool IsHip() const;

  MgpuStream NewStream();
  MgpuEvent NewEvent();
  // A new event, recorded on `stream`.
  MgpuEvent Record(MgpuStream stream);
  void Destroy(MgpuStream stream);
  // For a stream behind `gate`, which HIP's destroy may wait for and so open.
  void Destroy(MgpuStream stream, const Gate& gate);
  void Destroy(MgpuEvent event);

  void Record(MgpuEvent event, MgpuStream stream) const;
  void Wait(MgpuStream stream, MgpuEvent event) const;
  void Synchronize(MgpuStream stream) const;
  void Synchronize(MgpuEvent event) const;

  // Each gives zeroed memory. The first two wait, so call them before closing a
  // gate.
  uint32_t* DeviceWords(size_t count = 1);
  uint32_t* HostSharedWords(size_t count = 1);
  uint32_t* RegisteredWords(size_t count = 1);
  void Free(uint32_t* words, MgpuStream stream);

  // Queues a gate kernel, and gives the closed gate.
  Gate Close(MgpuStream stream);
  // The same on a flag of the caller's, from `RegisteredWords`, that is 0.
  Gate Close(MgpuStream stream, uint32_t* flag) const;
  // These queue the kernels of kernels.h.
  void Store(uint32_t* to, uint32_t value, MgpuStream stream,
             uint32_t count = 1) const;
  void Mix(uint32_t* to, const uint32_t* from, uint32_t salt, MgpuStream stream,
           uint32_t count = 1) const;
  void Stamp(uint32_t* counter, uint32_t* ticket, MgpuStream stream) const;
  void Copy(uint32_t* to, const uint32_t* from, MgpuStream stream,
            size_t count = 1) const;

  // Queues at least `threads` threads. Each of `params` points at an argument.
  void Launch(MgpuFunction kernel, uint32_t threads, MgpuStream stream,
              std::initializer_list<const void*> params) const;
  // The address under which kernels see memory from this program.
  const uint32_t* ForKernel(const uint32_t* words) const;
  // The same for memory that the caller has registered.
  uint32_t* DeviceAddress(uint32_t* registered) const;

  // Uses every kernel, and each kind of copy and fill, once. A driver may load
  // one at its first use, and then waits for the whole device, gates included.
  void WarmUp(const Kernels& kernels);

 private:
  static constexpr size_t kRegisteredWords = 16384;

  uint32_t* Allocate(size_t count, bool host_shared);

  const Device& device_;
  uint32_t* const registered_;
  uint32_t* registered_on_device_;
  const MgpuStream setup_;

  std::mutex mutex_;
  size_t registered_used_ = 0;
  std::vector<MgpuStream> streams_;
  std::vector<MgpuEvent> events_;
  std::vector<uint32_t*> allocations_;
  std::vector<Gate> gates_;
};

}  // namespace mgpu::conformance

#endif  // MGPU_CONFORMANCE_HARNESS_PROGRAM_H_

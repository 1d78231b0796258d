// The one interface between the C ABI and whatever runs the work.

#ifndef MGPU_RUNTIME_BACKEND_H_
#define MGPU_RUNTIME_BACKEND_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/finding.h"
#include "runtime/options.h"
#include "runtime/result.h"

namespace mgpu {

// Sizes as the caller gave them: a backend must check their range.
struct Dim3 {
  int64_t x = 1;
  int64_t y = 1;
  int64_t z = 1;

  bool operator==(const Dim3&) const = default;
};

struct LaunchConfig {
  Dim3 grid;  // In blocks, with or without clusters.
  Dim3 block;
  std::optional<Dim3> cluster;
  int32_t shared_bytes = 0;  // Of dynamic shared memory.
  bool cooperative = false;
  // As for `cuLaunchKernel`. Both are valid only during the call.
  void** params = nullptr;
  void** extra = nullptr;
};

struct ModuleImage {
  const void* data = nullptr;  // Not null. Valid only during the call.
  // From mgpuModuleLoad. Old callers pass garbage, so it is only a hint.
  std::optional<size_t> size_hint;
  // From mgpuModuleLoadJIT, whose `data` is NUL-terminated text.
  std::optional<int> jit_level;
};

// The arguments of `cuTensorMapEncodeTiled`, innermost dimension first.
struct TensorMapSpec {
  static constexpr size_t kMaxRank = 5;
  static constexpr size_t kEncodedBytes = 128;

  int data_type = 0;
  uint32_t rank = 0;  // From 1 to kMaxRank.
  void* address = nullptr;
  std::array<uint64_t, kMaxRank> dims = {};
  std::array<uint64_t, kMaxRank - 1> byte_strides = {};  // From dimension 1 on.
  std::array<uint32_t, kMaxRank> box = {};
  std::array<uint32_t, kMaxRank> element_strides = {};
  int interleave = 0;
  int swizzle = 0;
  int l2_promotion = 0;
  int oob_fill = 0;
};

struct HostAccess {
  uintptr_t address = 0;
  size_t bytes = 0;
  bool is_write = false;
  const void* return_address = nullptr;
};

// Ordering: as docs/reference/ordering.md says. A null stream is the default
// stream of the calling thread's device.
//
// Threads: any method may be called from any thread at any time. One that
// blocks must not hold up other threads' calls. `CurrentCall()` names the ABI
// call.
//
// Errors: arguments come straight from the user, and may be anything. A call
// that fails has no effect. What is found later, or does not stop the call,
// goes to the `FindingSink` of the backend's context.
class Backend {
 public:
  virtual ~Backend() = default;

  // "sim", "cuda", "hip" or "mock": a literal.
  virtual const char* Name() const = 0;
  // Whether it does only what a test asks of it. Its errors then do not fail
  // the process, and a death test may use it after a fork.
  virtual bool IsTestDouble() const { return false; }
  // One line on each device, in the order of their numbers.
  virtual std::vector<std::string> DescribeDevices() = 0;
  // Picks the calling thread's device, as runtime/devices/thread_devices.h
  // describes.
  virtual Status SetDevice(int device) = 0;

  virtual Result<MgpuModule> LoadModule(const ModuleImage& image) = 0;
  virtual Status UnloadModule(MgpuModule module) = 0;
  // `name` is not null.
  virtual Result<MgpuFunction> GetFunction(MgpuModule module,
                                           const char* name) = 0;
  virtual Status Launch(MgpuFunction function, const LaunchConfig& config,
                        MgpuStream stream) = 0;
  // Launches the kernel that the program registered with its vendor's runtime
  // under the host address `key`.
  virtual Status LaunchRegistered(const void* key, const LaunchConfig& config,
                                  MgpuStream stream) = 0;

  virtual Result<MgpuStream> CreateStream() = 0;
  virtual Status DestroyStream(MgpuStream stream) = 0;
  virtual Status SynchronizeStream(MgpuStream stream) = 0;
  virtual Status WaitEvent(MgpuStream stream, MgpuEvent event) = 0;

  virtual Result<MgpuEvent> CreateEvent() = 0;
  virtual Status DestroyEvent(MgpuEvent event) = 0;
  virtual Status SynchronizeEvent(MgpuEvent event) = 0;
  virtual Status RecordEvent(MgpuEvent event, MgpuStream stream) = 0;

  // `bytes` is not 0.
  virtual Result<void*> Allocate(uint64_t bytes, bool host_shared,
                                 MgpuStream stream) = 0;
  // `address` is not null.
  virtual Status Free(void* address, MgpuStream stream) = 0;
  // `bytes` may be 0, and the addresses are then not looked at.
  virtual Status Copy(void* to, const void* from, size_t bytes,
                      MgpuStream stream) = 0;
  // Stores the low `element_bytes` (2 or 4) of `value` `count` times. Their
  // product does not overflow, and may be 0.
  virtual Status Fill(void* to, uint32_t value, size_t element_bytes,
                      size_t count, MgpuStream stream) = 0;
  virtual Status Register(void* address, uint64_t bytes) = 0;
  virtual Status Unregister(void* address) = 0;
  // The address under which kernels see registered memory.
  virtual Result<void*> DeviceAddress(void* registered) = 0;
  // Writes TensorMapSpec::kEncodedBytes bytes to the host memory at `map`.
  virtual Status EncodeTensorMap(const TensorMapSpec& spec, void* map) = 0;

  // Whether the C ABI is to make sure that a kernel's name can be read. That
  // takes a system call, which is too slow for every launch on a real GPU.
  virtual bool WantsPointersProbed() const { return true; }
  // Instrumented host code is about to touch memory. It comes outside any
  // `CallScope`, for every load and store, so it must be cheap.
  virtual void CheckHostAccess(const HostAccess& /*access*/) {}
  // The process is ending and its `atexit` handlers have run: the last chance
  // to report. It comes once and must not hang. Other calls may still follow.
  virtual void Finish() {}
};

// Hears when queued operations really run, each named by its call's number.
// Thread-safe, and never calls back into a backend.
class Timeline {
 public:
  virtual ~Timeline() = default;
  virtual void OperationStarted(uint64_t call_number) = 0;
  virtual void OperationFinished(uint64_t call_number) = 0;
};

// What a backend is made with. All of it outlives the backend.
struct BackendContext {
  const Options& options;
  FindingSink& findings;
  Timeline* timeline = nullptr;  // Null unless a trace is being written.
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_BACKEND_H_

// The functions of the library under test.

#ifndef MGPU_CONFORMANCE_HARNESS_ABI_H_
#define MGPU_CONFORMANCE_HARNESS_ABI_H_

#include <string>

#include "mgpu/extensions.h"
#include "mgpu/mgpu.h"

// What every version of upstream's CUDA and ROCm wrappers has had.
#define MGPU_ABI_REQUIRED(X) \
  X(EventCreate)             \
  X(EventDestroy)            \
  X(EventRecord)             \
  X(EventSynchronize)        \
  X(LaunchKernel)            \
  X(MemAlloc)                \
  X(MemFree)                 \
  X(MemHostRegister)         \
  X(Memcpy)                  \
  X(Memset32)                \
  X(ModuleGetFunction)       \
  X(ModuleLoad)              \
  X(ModuleUnload)            \
  X(StreamCreate)            \
  X(StreamDestroy)           \
  X(StreamSynchronize)       \
  X(StreamWaitEvent)

// May be null. A test that needs one is then skipped.
#define MGPU_ABI_OPTIONAL(X)   \
  X(BackendName)               \
  X(MemGetDeviceMemRef1dInt32) \
  X(MemHostRegisterMemRef)     \
  X(MemHostUnregister)         \
  X(MemHostUnregisterMemRef)   \
  X(Memset16)                  \
  X(ModuleLoadJIT)             \
  X(SetDefaultDevice)

namespace mgpu::conformance {

// `StreamCreate` is the library's `mgpuStreamCreate`, and so on.
struct Abi {
  // Opens the library for good. Returns what is wrong with it, or "".
  std::string Load(const std::string& path);

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `name`.
#define MGPU_DECLARE(name) decltype(&mgpu##name) name = nullptr;
  MGPU_ABI_REQUIRED(MGPU_DECLARE)
  MGPU_ABI_OPTIONAL(MGPU_DECLARE)
#undef MGPU_DECLARE
};

}  // namespace mgpu::conformance

#endif  // MGPU_CONFORMANCE_HARNESS_ABI_H_

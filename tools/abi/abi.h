// Loads any library that has the C ABI: libmgpu.so, MLIR's own or another's.

#ifndef MGPU_TOOLS_ABI_ABI_H_
#define MGPU_TOOLS_ABI_ABI_H_

#include <initializer_list>
#include <set>
#include <string>
#include <string_view>

#include "mgpu/extensions.h"
#include "mgpu/mgpu.h"
#include "runtime/result.h"

#define MGPU_ABI_FUNCTIONS(X)  \
  X(BackendName)               \
  X(EventCreate)               \
  X(EventDestroy)              \
  X(EventRecord)               \
  X(EventSynchronize)          \
  X(LaunchClusterKernel)       \
  X(LaunchKernel)              \
  X(LaunchKernelCooperative)   \
  X(MemAlloc)                  \
  X(MemFree)                   \
  X(MemGetDeviceMemRef1dInt32) \
  X(MemHostRegister)           \
  X(MemHostRegisterMemRef)     \
  X(MemHostUnregister)         \
  X(MemHostUnregisterMemRef)   \
  X(Memcpy)                    \
  X(Memset16)                  \
  X(Memset32)                  \
  X(ModuleGetFunction)         \
  X(ModuleLoad)                \
  X(ModuleLoadJIT)             \
  X(ModuleUnload)              \
  X(SetDefaultDevice)          \
  X(StreamCreate)              \
  X(StreamDestroy)             \
  X(StreamSynchronize)         \
  X(StreamWaitEvent)           \
  X(TensorMapEncodeTiled)

namespace mgpu::tools {

// `StreamCreate` is the library's `mgpuStreamCreate`, or null if it has none.
class Abi {
 public:
  // The library is never closed.
  static Result<Abi> Load(const std::string& path);

  // Fails, naming each of `functions` (as "StreamCreate") that is null.
  Status Require(std::initializer_list<std::string_view> functions) const;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `name`.
#define MGPU_DECLARE(name) decltype(&mgpu##name) name = nullptr;
  MGPU_ABI_FUNCTIONS(MGPU_DECLARE)
#undef MGPU_DECLARE

 private:
  std::string path_;
  std::set<std::string_view> exported_;
};

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_ABI_ABI_H_

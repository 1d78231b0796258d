// Which of CUDA's contexts a call is made in.

#ifndef MGPU_RUNTIME_CUDA_CONTEXTS_H_
#define MGPU_RUNTIME_CUDA_CONTEXTS_H_

#include <cuda.h>

#include <atomic>
#include <cstdint>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/cuda/cuda_api.h"
#include "runtime/devices/thread_devices.h"
#include "runtime/result.h"

namespace mgpu::cuda {

// These name a stream of whichever context is current.
inline bool IsDefault(MgpuStream stream) {
  return stream == nullptr || Native(stream) == CU_STREAM_LEGACY ||
         Native(stream) == CU_STREAM_PER_THREAD;
}

// Each device's primary context, and each thread's device. The methods that
// take a `call` make it in the right context, and leave the caller's current
// one as they found it. Thread-safe.
class Contexts {
 public:
  Contexts(const Api& api, int devices)
      : api_(api), count_(devices), primary_(devices) {}

  int count() const { return count_; }

  ThreadDevices& devices() { return devices_; }

  // As `Driver::ContextId`.
  uint64_t Id(int device) const {
    CUcontext context = primary_[device];
    unsigned long long id = 0;
    return context != nullptr && api_.cuCtxGetId != nullptr &&
                   api_.cuCtxGetId(context, &id) == CUDA_SUCCESS
               ? id
               : 0;
  }

  template <typename Call>
  Status OnOwnDevice(Call call) {
    const int ordinal = devices_.Current();
    CUcontext context = primary_[ordinal];
    if (!IsAlive(context)) {
      CUdevice device = 0;
      MGPU_RETURN_IF_ERROR(MGPU_CALL(cuDeviceGet, &device, ordinal));
      MGPU_RETURN_IF_ERROR(
          MGPU_CALL(cuDevicePrimaryCtxRetain, &context, device));
      primary_[ordinal] = context;
    }
    return InContext(context, call);
  }

  // For the calls that take their context from their stream.
  template <typename Call>
  Status OnStream(MgpuStream stream, Call call) {
    return IsDefault(stream) ? OnOwnDevice(call) : call();
  }

  // For launches, which also look at the current context.
  template <typename Call>
  Status InContextOf(MgpuStream stream, Call call) {
    if (IsDefault(stream)) return OnOwnDevice(call);
    CUcontext context = nullptr;
    MGPU_RETURN_IF_ERROR(MGPU_CALL(cuStreamGetCtx, Native(stream), &context));
    return InContext(context, call);
  }

 private:
  // A reset leaves a context dead until somebody retains it again.
  bool IsAlive(CUcontext context) const {
    unsigned long long id = 0;
    unsigned version = 0;
    return context != nullptr &&
           (api_.cuCtxGetId != nullptr
                ? api_.cuCtxGetId(context, &id)
                : api_.cuCtxGetApiVersion(context, &version)) == CUDA_SUCCESS;
  }

  template <typename Call>
  Status InContext(CUcontext context, Call call) {
    const CUresult pushed = api_.cuCtxPushCurrent(context);
    if (pushed != CUDA_SUCCESS) return api_.Check(pushed, "cuCtxPushCurrent");
    Status status = call();
    api_.cuCtxPopCurrent(nullptr);
    return status;
  }

  const Api api_;
  const int count_;
  ThreadDevices devices_;
  // Retained on first use and never released, so two threads may both do so.
  std::vector<std::atomic<CUcontext>> primary_;
};

}  // namespace mgpu::cuda

#endif  // MGPU_RUNTIME_CUDA_CONTEXTS_H_

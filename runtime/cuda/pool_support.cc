#include "runtime/cuda/pool_support.h"

#include <array>

namespace mgpu::cuda {
namespace {

// Those that `cuFuncSetAttribute` takes.
constexpr std::array kAttributes = {
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
    CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
    CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
    CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE};

// While any stream is capturing, a thread in another mode invalidates the
// capture if it so much as queries an unrelated stream.
class RelaxedCaptureMode {
 public:
  explicit RelaxedCaptureMode(const Api& api) : api_(api) {
    api_.cuThreadExchangeStreamCaptureMode(&other_);
  }
  ~RelaxedCaptureMode() { api_.cuThreadExchangeStreamCaptureMode(&other_); }
  RelaxedCaptureMode(const RelaxedCaptureMode&) = delete;
  RelaxedCaptureMode& operator=(const RelaxedCaptureMode&) = delete;

 private:
  const Api& api_;
  CUstreamCaptureMode other_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace

bool PoolSupport::IsAvailable() const {
  return api_.cuCtxGetId != nullptr && api_.cuFuncSetCacheConfig != nullptr &&
         api_.cuStreamCopyAttributes != nullptr &&
         api_.cuStreamGetFlags != nullptr &&
         api_.cuStreamIsCapturing != nullptr &&
         api_.cuThreadExchangeStreamCaptureMode != nullptr;
}

void PoolSupport::BesideCaptures(const std::function<void()>& calls) {
  const RelaxedCaptureMode relaxed(api_);
  calls();
}

bool PoolSupport::IsCapturing(MgpuStream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return api_.cuStreamIsCapturing(Native(stream), &status) != CUDA_SUCCESS ||
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

// The flags differ if other code has destroyed our stream, and been given its
// address for a blocking one.
bool PoolSupport::Renew(MgpuStream stream) {
  const RelaxedCaptureMode relaxed(api_);
  const Result<CUstream> model = OwnStream();
  unsigned flags = 0;
  return model && api_.cuStreamQuery(Native(stream)) == CUDA_SUCCESS &&
         api_.cuStreamGetFlags(Native(stream), &flags) == CUDA_SUCCESS &&
         flags == CU_STREAM_NON_BLOCKING &&
         api_.cuStreamCopyAttributes(Native(stream), *model) == CUDA_SUCCESS;
}

// Recording an idle stream is quicker than asking whether the event is
// complete.
bool PoolSupport::Renew(MgpuEvent event) {
  const Result<CUstream> idle = OwnStream();
  return idle && api_.cuEventRecord(Native(event), *idle) == CUDA_SUCCESS;
}

// `cuCtxSynchronize` would invalidate every capture, in any mode. A free waits
// for the device and meets captures exactly as an unload does.
Status PoolSupport::WaitForDevice() {
  return contexts_.OnOwnDevice([&]() -> Status {
    MGPU_RETURN_IF_ERROR(HoldAByte());
    CUdeviceptr byte = 0;
    MGPU_RETURN_IF_ERROR(MGPU_CALL(cuMemAlloc, &byte, 1));
    return MGPU_CALL(cuMemFree, byte);
  });
}

std::optional<std::vector<int>> PoolSupport::SaveAttributes(MgpuModule module,
                                                            size_t limit) {
  const std::vector<CUfunction> kernels = KernelsOf(module, limit);
  if (kernels.empty()) return std::nullopt;
  std::vector<int> saved;
  const Status read = contexts_.OnOwnDevice([&]() -> Status {
    for (CUfunction kernel : kernels) {
      // The driver loads kernels lazily.
      MGPU_RETURN_IF_ERROR(MGPU_CALL(cuFuncLoad, kernel));
      for (const CUfunction_attribute attribute : kAttributes) {
        MGPU_RETURN_IF_ERROR(MGPU_CALL(
            cuFuncGetAttribute, &saved.emplace_back(), attribute, kernel));
      }
    }
    return {};
  });
  if (!read) return std::nullopt;
  return saved;
}

bool PoolSupport::RestoreAttributes(MgpuModule module,
                                    std::span<const int> saved) {
  const size_t count = saved.size() / kAttributes.size();
  const std::vector<CUfunction> kernels = KernelsOf(module, count);
  const auto restore = [&]() -> Status {
    auto wanted = saved.begin();
    for (CUfunction kernel : kernels) {
      // This one cannot be read.
      MGPU_RETURN_IF_ERROR(
          MGPU_CALL(cuFuncSetCacheConfig, kernel, CU_FUNC_CACHE_PREFER_NONE));
      for (const CUfunction_attribute attribute : kAttributes) {
        int value = 0;
        MGPU_RETURN_IF_ERROR(
            MGPU_CALL(cuFuncGetAttribute, &value, attribute, kernel));
        if (value != *wanted) {
          MGPU_RETURN_IF_ERROR(
              MGPU_CALL(cuFuncSetAttribute, kernel, attribute, *wanted));
        }
        ++wanted;
      }
    }
    return {};
  };
  return kernels.size() == count && contexts_.OnOwnDevice(restore).has_value();
}

std::optional<std::span<std::byte>> PoolSupport::FindGlobal(MgpuModule module,
                                                            const char* name) {
  CUdeviceptr address = 0;
  size_t bytes = 0;
  const Status found = contexts_.OnOwnDevice([&] {
    return MGPU_CALL(cuModuleGetGlobal, &address, &bytes, Native(module), name);
  });
  if (!found) return std::nullopt;
  return std::span(reinterpret_cast<std::byte*>(address), bytes);
}

Status PoolSupport::CopyNow(void* to, const void* from, size_t bytes) {
  MGPU_ASSIGN_OR_RETURN(CUstream stream, OwnStream());
  MGPU_RETURN_IF_ERROR(
      MGPU_CALL(cuMemcpyAsync, Address(to), Address(from), bytes, stream));
  return MGPU_CALL(cuStreamSynchronize, stream);
}

Result<PoolSupport::Own*> PoolSupport::Current() {
  const int device = contexts_.devices().Current();
  const uint64_t id = contexts_.Id(device);
  if (id == 0) return Fail(Kind::kDriverError, "the context is not known");
  Own& own = own_[device];
  if (own.context_id != id) own = {id};
  return &own;
}

Result<CUstream> PoolSupport::OwnStream() {
  const std::lock_guard lock(mutex_);
  MGPU_ASSIGN_OR_RETURN(Own * own, Current());
  if (own->stream == nullptr) {
    MGPU_RETURN_IF_ERROR(contexts_.OnOwnDevice([&] {
      return MGPU_CALL(cuStreamCreate, &own->stream, CU_STREAM_NON_BLOCKING);
    }));
  }
  return own->stream;
}

// Else the driver would map and unmap a page for each `WaitForDevice`.
Status PoolSupport::HoldAByte() {
  const std::lock_guard lock(mutex_);
  MGPU_ASSIGN_OR_RETURN(Own * own, Current());
  return own->byte != 0 ? Status() : MGPU_CALL(cuMemAlloc, &own->byte, 1);
}

std::vector<CUfunction> PoolSupport::KernelsOf(MgpuModule module,
                                               size_t limit) const {
  if (api_.cuFuncLoad == nullptr ||
      api_.cuModuleEnumerateFunctions == nullptr ||
      api_.cuModuleGetFunctionCount == nullptr)
    return {};
  std::vector<CUfunction> kernels;
  const Status listed = contexts_.OnOwnDevice([&]() -> Status {
    unsigned count = 0;
    MGPU_RETURN_IF_ERROR(
        MGPU_CALL(cuModuleGetFunctionCount, &count, Native(module)));
    if (count > limit) return {};
    kernels.resize(count);
    return MGPU_CALL(cuModuleEnumerateFunctions, kernels.data(), count,
                     Native(module));
  });
  if (!listed) kernels.clear();
  return kernels;
}

}  // namespace mgpu::cuda

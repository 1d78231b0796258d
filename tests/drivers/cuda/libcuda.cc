// A double of libcuda that runs PTX on the simulator. It is as strict about
// contexts, resets and captures as the real one, and shuts down at exit as that
// does.

#pragma GCC visibility push(default)
#include <cuda.h>
extern "C" CUresult cuCtxCreate_v2(CUcontext*, unsigned, CUdevice);
extern "C" CUresult cuFuncLoad(CUfunction);
extern "C" CUresult cuModuleGetFunctionCount(unsigned*, CUmodule);
extern "C" CUresult cuModuleEnumerateFunctions(CUfunction*, unsigned, CUmodule);
#pragma GCC visibility pop

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "runtime/backend.h"
#include "runtime/options.h"
#include "runtime/result.h"
#include "sim/ptx/isa/async/tensor_map.h"
#include "tests/drivers/simulated_device.h"

struct CUctx_st {
  int device;
  std::atomic<uint64_t> id;  // 0 from a reset until the next retain.
};

namespace {

using mgpu::Kind;
using mgpu::LaunchConfig;
using mgpu::Status;
using mgpu::driver::Store;
using Device = mgpu::driver::SimulatedDevice;
using Body = std::function<Status(Device&)>;

constexpr int kDefaultSharedBytes = 48 << 10;
constexpr int kMostSharedBytes = 227 << 10;

std::array<CUctx_st, Device::kDevices> primary_contexts = {{{0, 0}, {1, 0}}};
CUctx_st users_context = {0, 1};
std::atomic<uint64_t> last_context_id = 1;
thread_local std::array<CUcontext, 8> context_stack;
thread_local size_t context_depth = 0;

// One capture at a time. It records nothing: the stream's work runs as usual.
struct {
  CUstream stream = nullptr;
  bool relaxed = false;
  bool invalidated = false;
} capture;
thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

// For a call that may wait or allocate. True if it has ruined a capture.
bool InvalidatesCapture(CUstream stream = nullptr) {
  if (capture.stream == nullptr) return false;
  if (stream != capture.stream &&
      (capture.relaxed || capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED))
    return false;
  return capture.invalidated = true;
}

// What the double knows of a stream, an event, a module or a function.
struct Facts {
  CUcontext context = nullptr;
  uint64_t context_id = 0;
  std::map<CUfunction_attribute, int> function_attributes = {
      {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kDefaultSharedBytes}};
  std::map<CUstreamAttrID, CUstreamAttrValue> stream_attributes;
  std::vector<std::string> kernels;
};

Facts& FactsOf(const void* handle) {
  static std::mutex mutex;
  static auto* const facts = new std::map<const void*, Facts>;
  const std::lock_guard lock(mutex);
  return (*facts)[handle];
}

CUcontext Current() {
  return context_depth == 0 ? nullptr : context_stack[context_depth - 1];
}

// The null stream belongs to the current context.
CUcontext ContextOf(const void* handle) {
  if (handle == nullptr) return Current();
  const Facts& facts = FactsOf(handle);
  return facts.context != nullptr && facts.context->id == facts.context_id
             ? facts.context
             : nullptr;
}

Device& TheDevice() { return Device::Get(mgpu::Profile::kCuda); }

// For a call that finds the context of its argument by itself.
CUcontext AnyContext() { return &users_context; }

CUresult Run(const char* name, CUcontext context, const Body& body) {
  if (Device::HasShutDown()) return CUDA_ERROR_DEINITIALIZED;
  if (context == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  if (context->id == 0) return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  const Status status = TheDevice().Call(name, context->device, body);
  if (status) return CUDA_SUCCESS;
  if (status.error().kind == Kind::kOutOfMemory)
    return CUDA_ERROR_OUT_OF_MEMORY;
  return status.error().kind == Kind::kInvalidHandle ? CUDA_ERROR_INVALID_HANDLE
                                                     : CUDA_ERROR_INVALID_VALUE;
}

template <typename Handle>
CUresult Create(const char* name, CUcontext context, Handle* handle,
                const Body& body) {
  const CUresult result = Run(name, context, body);
  if (result != CUDA_SUCCESS) return result;
  FactsOf(*handle).context = context;
  FactsOf(*handle).context_id = context->id;
  return result;
}

void* Ours(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

CUresult Queue(const char* name, CUstream stream, const Body& body) {
  return Run(name, ContextOf(stream), [&](Device& device) {
    return body(device).map([&] { device.MarkBusy(stream); });
  });
}

CUresult Launch(const char* name, CUfunction function, CUstream stream,
                const LaunchConfig& config) {
  if (ContextOf(function) != Current() || ContextOf(stream) != Current()) {
    return CUDA_ERROR_INVALID_HANDLE;
  }
  if (config.shared_bytes >
      FactsOf(function).function_attributes.at(
          CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  return Queue(name, stream, [&](Device& d) {
    return d->Launch(d.FunctionOf(function), config, d.StreamOf(stream));
  });
}

template <typename T>
CUresult Answer(T* out, const std::type_identity_t<T>& value) {
  *out = value;
  return CUDA_SUCCESS;
}

}  // namespace

#define MGPU_NOT_IN_CAPTURE(...)       \
  if (InvalidatesCapture(__VA_ARGS__)) \
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED

// Calls a method of the device `d`.
#define MGPU_BODY(expression) [&](Device& d) -> Status { return expression; }

CUresult cuInit(unsigned) {
  TheDevice();
  return CUDA_SUCCESS;
}
CUresult cuDriverGetVersion(int* version) { return Answer(version, 12000); }
CUresult cuGetErrorName(CUresult error, const char** name) {
  return Answer(name, error == CUDA_ERROR_OUT_OF_MEMORY
                          ? "CUDA_ERROR_OUT_OF_MEMORY"
                          : "an error of the double");
}
CUresult cuGetErrorString(CUresult, const char** text) {
  return Answer(text, "from the simulator");
}

CUresult cuDeviceGetCount(int* count) {
  return Answer(count, Device::kDevices);
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return Answer(device, ordinal);
}
CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  std::snprintf(name, size, "Double");
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  return Answer(value,
                which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0);
}
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) {
  return Answer(bytes, Device::kMemoryBytes);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = &primary_contexts.at(device);
  uint64_t dead = 0;
  (*context)->id.compare_exchange_strong(dead, ++last_context_id);
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  primary_contexts.at(device).id = 0;
  return CUDA_SUCCESS;
}
CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  if (Device::HasShutDown()) return CUDA_ERROR_DEINITIALIZED;
  *id = context->id;
  return *id == 0 ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_SUCCESS;
}
CUresult cuCtxGetApiVersion(CUcontext context, unsigned* version) {
  return context->id == 0 ? CUDA_ERROR_INVALID_CONTEXT : Answer(version, 3020U);
}
CUresult cuCtxCreate_v2(CUcontext* context, unsigned, CUdevice) {
  return cuCtxPushCurrent(*context = &users_context);
}
CUresult cuCtxGetCurrent(CUcontext* context) {
  return Answer(context, Current());
}
CUresult cuCtxPushCurrent(CUcontext context) {
  if (Device::HasShutDown()) return CUDA_ERROR_DEINITIALIZED;
  return Answer(&context_stack.at(context_depth++), context);
}
CUresult cuCtxPopCurrent(CUcontext*) {
  if (context_depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
  return Answer(&context_depth, context_depth - 1);
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned,
                            CUjit_option* options, void** values) {
  return Create(__func__, Current(), module, [&](Device& d) {
    const Status loaded = Store(d.LoadModule(image), module);
    if (!loaded && options[0] == CU_JIT_ERROR_LOG_BUFFER) {
      std::snprintf(static_cast<char*>(values[0]),
                    reinterpret_cast<size_t>(values[1]), "%s",
                    loaded.error().Text().c_str());
    }
    if (!loaded) return loaded;
    const std::string_view text = static_cast<const char*>(image);
    constexpr std::string_view kEntry = ".entry ";
    for (size_t at = 0; (at = text.find(kEntry, at)) != text.npos;) {
      at += kEntry.size();
      FactsOf(*module).kernels.emplace_back(
          text.substr(at, text.find('(', at) - at));
    }
    return loaded;
  });
}
CUresult cuModuleUnload(CUmodule module) {
  MGPU_NOT_IN_CAPTURE();
  return Run(__func__, ContextOf(module), [&](Device& d) -> Status {
    d.SynchronizeDevice();
    return d.Destroy<mgpu::sim::Module>(module);
  });
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module,
                             const char* name) {
  return Create(__func__, ContextOf(module), function,
                MGPU_BODY(Store(d.GetFunction(module, name), function)));
}
CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return Answer<unsigned>(count, FactsOf(module).kernels.size());
}
CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned count,
                                    CUmodule module) {
  CUresult result = CUDA_SUCCESS;
  for (unsigned i = 0; i < count && result == CUDA_SUCCESS; ++i) {
    result = cuModuleGetFunction(&functions[i], module,
                                 FactsOf(module).kernels.at(i).c_str());
  }
  return result;
}
// The simulator does not give a variable's address to the host.
CUresult cuModuleGetGlobal(CUdeviceptr*, size_t*, CUmodule, const char*) {
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which,
                            CUfunction function) {
  const auto& attributes = FactsOf(function).function_attributes;
  return Answer(value, attributes.contains(which) ? attributes.at(which) : 0);
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which,
                            int value) {
  if (value > kMostSharedBytes) return CUDA_ERROR_INVALID_VALUE;
  return Answer(&FactsOf(function).function_attributes[which], value);
}
CUresult cuFuncLoad(CUfunction) { return CUDA_SUCCESS; }
CUresult cuFuncSetCacheConfig(CUfunction, CUfunc_cache) { return CUDA_SUCCESS; }
CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy,
                        unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned shared, CUstream stream, void** params,
                        void** extra) {
  return Launch(__func__, function, stream,
                {{gx, gy, gz},
                 {bx, by, bz},
                 {},
                 static_cast<int32_t>(shared),
                 /*cooperative=*/false,
                 params,
                 extra});
}
CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned gx,
                                   unsigned gy, unsigned gz, unsigned bx,
                                   unsigned by, unsigned bz, unsigned shared,
                                   CUstream stream, void** params) {
  return Launch(__func__, function, stream,
                {{gx, gy, gz},
                 {bx, by, bz},
                 {},
                 static_cast<int32_t>(shared),
                 /*cooperative=*/true,
                 params});
}
CUresult cuLaunchKernelEx(const CUlaunchConfig* launch, CUfunction function,
                          void** params, void** extra) {
  LaunchConfig config = {
      .grid = {launch->gridDimX, launch->gridDimY, launch->gridDimZ},
      .block = {launch->blockDimX, launch->blockDimY, launch->blockDimZ},
      .shared_bytes = static_cast<int32_t>(launch->sharedMemBytes),
      .params = params,
      .extra = extra};
  for (const auto& attribute : std::span(launch->attrs, launch->numAttrs)) {
    const auto& [x, y, z] = attribute.value.clusterDim;
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      config.cluster = {x, y, z};
    }
    config.cooperative |= attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
  }
  return Launch(__func__, function, launch->hStream, config);
}

// The simulator has no streams that are ordered with the null stream.
CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  if (flags != CU_STREAM_NON_BLOCKING) return CUDA_ERROR_NOT_SUPPORTED;
  return Create(__func__, Current(), stream,
                MGPU_BODY(Store(d.CreateStream(), stream)));
}
CUresult cuStreamDestroy(CUstream stream) {
  return Run(__func__, ContextOf(stream),
             MGPU_BODY(d.Destroy<mgpu::sim::Stream>(stream)));
}
CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return Answer(context, ContextOf(stream));
}
CUresult cuStreamGetFlags(CUstream, unsigned* flags) {
  return Answer<unsigned>(flags, CU_STREAM_NON_BLOCKING);
}
CUresult cuStreamGetAttribute(CUstream stream, CUstreamAttrID which,
                              CUstreamAttrValue* value) {
  return Answer(value, FactsOf(stream).stream_attributes[which]);
}
CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID which,
                              const CUstreamAttrValue* value) {
  return Answer(&FactsOf(stream).stream_attributes[which], *value);
}
CUresult cuStreamCopyAttributes(CUstream to, CUstream from) {
  if (ContextOf(to) != ContextOf(from)) return CUDA_ERROR_INVALID_VALUE;
  return Answer(&FactsOf(to).stream_attributes,
                FactsOf(from).stream_attributes);
}
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  capture = {stream, mode == CU_STREAM_CAPTURE_MODE_RELAXED};
  return CUDA_SUCCESS;
}
CUresult cuStreamEndCapture(CUstream, CUgraph*) {
  return std::exchange(capture, {}).invalidated
             ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
             : CUDA_SUCCESS;
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return Answer(status, stream == capture.stream
                            ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                            : CU_STREAM_CAPTURE_STATUS_NONE);
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return CUDA_SUCCESS;
}
CUresult cuStreamQuery(CUstream stream) {
  MGPU_NOT_IN_CAPTURE(stream);
  return TheDevice().IsBusy(stream) ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}
CUresult cuStreamSynchronize(CUstream stream) {
  MGPU_NOT_IN_CAPTURE(stream);
  return Run(__func__, ContextOf(stream),
             MGPU_BODY(d.SynchronizeStream(stream)));
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return Queue(__func__, stream, MGPU_BODY(d.WaitEvent(stream, event)));
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  return Create(__func__, Current(), event,
                MGPU_BODY(Store(d.CreateEvent(), event)));
}
CUresult cuEventDestroy(CUevent event) {
  return Run(__func__, ContextOf(event),
             MGPU_BODY(d.Destroy<mgpu::sim::Event>(event)));
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  if (ContextOf(event) != ContextOf(stream)) return CUDA_ERROR_INVALID_HANDLE;
  return Run(__func__, ContextOf(stream),
             MGPU_BODY(d.RecordEvent(event, stream)));
}
CUresult cuEventSynchronize(CUevent event) {
  return Run(__func__, ContextOf(event), MGPU_BODY(d.SynchronizeEvent(event)));
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  MGPU_NOT_IN_CAPTURE();
  return Run(__func__, Current(),
             MGPU_BODY(Store(d.Allocate(bytes, false), address)));
}
CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned) {
  return Run(__func__, Current(),
             MGPU_BODY(Store(d.Allocate(bytes, true), address)));
}
CUresult cuMemFree(CUdeviceptr address) {
  MGPU_NOT_IN_CAPTURE();
  return Run(__func__, AnyContext(),
             MGPU_BODY(d->Free(Ours(address), d.StreamOf(nullptr))));
}
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes,
                       CUstream stream) {
  return Queue(
      __func__, stream,
      MGPU_BODY(d->Copy(Ours(to), Ours(from), bytes, d.StreamOf(stream))));
}
CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count,
                          CUstream stream) {
  return Queue(
      __func__, stream,
      MGPU_BODY(d->Fill(Ours(to), value, 2, count, d.StreamOf(stream))));
}
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count,
                          CUstream stream) {
  return Queue(
      __func__, stream,
      MGPU_BODY(d->Fill(Ours(to), value, 4, count, d.StreamOf(stream))));
}
CUresult cuMemHostRegister(void* host, size_t bytes, unsigned) {
  return Run(__func__, Current(), MGPU_BODY(d.Register(host, bytes)));
}
CUresult cuMemHostUnregister(void* host) {
  return Run(__func__, Current(), MGPU_BODY(d->Unregister(host)));
}
CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* host, unsigned) {
  return Run(__func__, Current(),
             MGPU_BODY(Store(d->DeviceAddress(host), address)));
}

CUresult cuTensorMapEncodeTiled(
    CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* address,
    const cuuint64_t* dims, const cuuint64_t* strides, const cuuint32_t* box,
    const cuuint32_t* element_strides, CUtensorMapInterleave interleave,
    CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
    CUtensorMapFloatOOBfill fill) {
  mgpu::TensorMapSpec spec = {.data_type = type,
                              .rank = rank,
                              .address = address,
                              .interleave = interleave,
                              .swizzle = swizzle,
                              .l2_promotion = promotion,
                              .oob_fill = fill};
  std::copy_n(dims, rank, spec.dims.begin());
  std::copy_n(strides, rank - 1, spec.byte_strides.begin());
  std::copy_n(box, rank, spec.box.begin());
  std::copy_n(element_strides, rank, spec.element_strides.begin());
  return Run(__func__, Current(), [&](Device&) {
    return mgpu::sim::ptx::EncodeTensorMap(spec, map);
  });
}

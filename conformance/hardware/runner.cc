#include "conformance/hardware/runner.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "conformance/hardware/cases.h"
#include "conformance/hardware/inputs.h"
#include "mgpu/mgpu.h"
#include "runtime/result.h"
#include "support/format.h"

#define MGPU_CALL(function) \
  reinterpret_cast<decltype(&(function))>(dlsym(library_, #function))

namespace mgpu::recorded {

Result<Runner> Runner::Open(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  if (handle == nullptr) return Fail(Kind::kInvalidArgument, "{}", dlerror());
  // A library that has the newest functions has the older ones.
  for (const char* name :
       {"mgpuLaunchKernelCooperative", "mgpuTensorMapEncodeTiled"}) {
    if (dlsym(handle, name) == nullptr) {
      return Fail(Kind::kInvalidArgument, "{} lacks {}", library, name);
    }
  }
  return Runner(handle);
}

Words Runner::Run(const Case& test) const {
  MgpuModule module =
      MGPU_CALL(mgpuModuleLoad)(test.image.c_str(), test.image.size() + 1);
  MgpuFunction kernel =
      MGPU_CALL(mgpuModuleGetFunction)(module, test.kernel.c_str());
  MgpuStream stream = MGPU_CALL(mgpuStreamCreate)();
  const auto upload = [&](const void* data, size_t bytes) {
    void* buffer = MGPU_CALL(mgpuMemAlloc)(bytes, stream, 0);
    MGPU_CALL(mgpuMemcpy)(buffer, data, bytes, stream);
    return buffer;
  };
  void* input = upload(test.input.data(), 4 * test.input.size());
  void* output = upload(test.output.data(), 4 * test.output.size());
  Words structure = test.structure;
  std::array<void*, 3> arguments = {static_cast<void*>(&input),
                                    static_cast<void*>(&output),
                                    structure.data()};

  alignas(128) std::array<std::byte, 128> map = {};
  void* device_map = nullptr;
  if (test.tensor) {
    const Tensor& tensor = *test.tensor;
    // The driver wants strides even where the rank has none.
    const uint64_t no_strides = 0;
    MGPU_CALL(mgpuTensorMapEncodeTiled)
    (map.data(), tensor.data_type, tensor.sizes.size(),
     tensor.is_output ? output : input, tensor.sizes.data(),
     tensor.byte_strides.empty() ? &no_strides : tensor.byte_strides.data(),
     tensor.box.data(), tensor.element_strides.data(), tensor.interleave,
     tensor.swizzle, 0, tensor.fill_with_nan ? 1 : 0);
    device_map = upload(map.data(), map.size());
    arguments[2] = tensor.by_value ? static_cast<void*>(map.data())
                                   : static_cast<void*>(&device_map);
  }

  if (test.cooperative) {
    MGPU_CALL(mgpuLaunchKernelCooperative)
    (kernel, test.blocks, 1, 1, 0, 0, 0, test.threads, 1, 1, test.shared_bytes,
     stream, arguments.data(), nullptr);
  } else if (test.cluster != 0) {
    MGPU_CALL(mgpuLaunchClusterKernel)
    (kernel, test.cluster, 1, 1, test.blocks, 1, 1, test.threads, 1, 1,
     test.shared_bytes, stream, arguments.data(), nullptr, 0);
  } else {
    MGPU_CALL(mgpuLaunchKernel)
    (kernel, test.blocks, 1, 1, test.threads, 1, 1, test.shared_bytes, stream,
     arguments.data(), nullptr, 0);
  }

  Words result(test.output.size());
  MGPU_CALL(mgpuMemcpy)(result.data(), output, 4 * result.size(), stream);
  MGPU_CALL(mgpuStreamSynchronize)(stream);
  for (void* buffer : {input, output, device_map}) {
    MGPU_CALL(mgpuMemFree)(buffer, stream);
  }
  MGPU_CALL(mgpuStreamDestroy)(stream);
  MGPU_CALL(mgpuModuleUnload)(module);
  return result;
}

std::string Summarize(const Case& test, const Words& output) {
  if (test.tolerance == 0) {
    return Format("{:016x}",
                  Digest({reinterpret_cast<const char*>(output.data()),
                          4 * output.size()}));
  }
  std::string values;
  for (const uint32_t word : output) {
    values +=
        Format("{}{}", values.empty() ? "" : " ", std::bit_cast<float>(word));
  }
  return values;
}

std::string Difference(const Case& test, const Words& output,
                       std::string_view recorded) {
  if (test.tolerance == 0) {
    const std::string digest = Summarize(test, output);
    if (digest == recorded) return "";
    return Format("the output's digest is {}, not {}", digest, recorded);
  }
  const std::string text(recorded);
  const char* next = text.c_str();
  for (size_t i = 0; i < output.size(); ++i) {
    char* end = nullptr;
    const float expected = std::strtof(next, &end);
    if (end == next) return Format("only {} values are recorded", i);
    next = end;
    const auto actual = std::bit_cast<float>(output[i]);
    const bool close =
        std::isfinite(expected)
            ? std::abs(actual - expected) <=
                  test.tolerance * std::max(1.0F, std::abs(expected))
            : actual == expected ||
                  (std::isnan(actual) && std::isnan(expected));
    if (!close) return Format("value {} is {}, not {}", i, actual, expected);
  }
  return "";
}

}  // namespace mgpu::recorded

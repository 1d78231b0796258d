#include "tools/diff/side.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <utility>
#include <vector>

#include "mgpu/mgpu.h"
#include "support/format.h"
#include "tools/abi/abi.h"
#include "tools/process/failure.h"
#include "tools/process/worker.h"

namespace mgpu::tools::diff {
namespace {

using Role = Argument::Role;

std::string Encode(const Abi& abi, const Tensor& tensor, void* address) {
  alignas(128) std::array<char, 128> map = {};
  const uint64_t none = 0;  // The driver wants strides even for a rank of 1.
  abi.TensorMapEncodeTiled(
      map.data(), tensor.data_type, tensor.sizes.size(), address,
      tensor.sizes.data(),
      tensor.byte_strides.empty() ? &none : tensor.byte_strides.data(),
      tensor.box.data(), tensor.element_strides.data(), tensor.interleave,
      tensor.swizzle, /*l2_promotion=*/0, tensor.fill_with_nan ? 1 : 0);
  return {map.data(), map.size()};
}

void Launch(const Abi& abi, const Case& launch, MgpuFunction kernel,
            MgpuStream stream, std::vector<void*>& parameters) {
  const auto [x, y, z] = launch.grid;
  const auto [tx, ty, tz] = launch.block;
  const auto shared = static_cast<int32_t>(launch.shared_bytes);
  if (launch.cooperative) {
    abi.LaunchKernelCooperative(kernel, x, y, z, 0, 0, 0, tx, ty, tz, shared,
                                stream, parameters.data(), nullptr);
  } else if (launch.cluster != 0) {
    abi.LaunchClusterKernel(kernel, launch.cluster, 1, 1, x, y, z, tx, ty, tz,
                            shared, stream, parameters.data(), nullptr,
                            parameters.size());
  } else {
    abi.LaunchKernel(kernel, x, y, z, tx, ty, tz, shared, stream,
                     parameters.data(), nullptr, parameters.size());
  }
}

// Launches the kernel, and returns the bytes of an Answer.
Result<std::string> RunCase(const Abi& abi, MgpuStream stream, Case launch) {
  constexpr int kOptimizationLevel = 2;
  // The command's own cases need none of these, which older libraries lack.
  if (!launch.jit || launch.cluster != 0 || launch.cooperative ||
      std::ranges::any_of(launch.arguments, [](const Argument& argument) {
        return argument.tensor.has_value();
      })) {
    MGPU_RETURN_IF_ERROR(
        abi.Require({"ModuleLoad", "LaunchClusterKernel",
                     "LaunchKernelCooperative", "TensorMapEncodeTiled"}));
  }
  const MgpuModule module =
      launch.jit
          ? abi.ModuleLoadJIT(launch.image.c_str(), kOptimizationLevel)
          : abi.ModuleLoad(launch.image.c_str(), launch.image.size() + 1);
  const MgpuFunction kernel =
      module != nullptr ? abi.ModuleGetFunction(module, launch.kernel.c_str())
                        : nullptr;
  if (kernel == nullptr) {
    return Fail(kToolFailed, "could not load kernel {}", Quote(launch.kernel));
  }

  std::vector<void*> buffers(launch.arguments.size());
  std::vector<void*> parameters;
  for (size_t i = 0; i < buffers.size(); ++i) {
    auto& [role, type, bytes, tensor] = launch.arguments[i];
    if (tensor) bytes = Encode(abi, *tensor, buffers[tensor->argument]);
    if (role == Role::kValue) {
      parameters.push_back(bytes.data());
      continue;
    }
    buffers[i] = abi.MemAlloc(bytes.size(), stream, /*host_shared=*/0);
    abi.Memcpy(buffers[i], bytes.data(), bytes.size(), stream);
    parameters.push_back(static_cast<void*>(&buffers[i]));
  }
  Launch(abi, launch, kernel, stream, parameters);

  std::string results;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (launch.arguments[i].role != Role::kBuffer) continue;
    std::string& bytes = launch.arguments[i].bytes;
    abi.Memcpy(bytes.data(), buffers[i], bytes.size(), stream);
    abi.StreamSynchronize(stream);
    results += bytes;
  }
  for (void* buffer : buffers) {
    if (buffer != nullptr) abi.MemFree(buffer, stream);
  }
  abi.ModuleUnload(module);
  return results;
}

// Out of line, since the message of a backend that cannot start names its
// caller.
[[gnu::noinline]] Result<MgpuStream> OpenDevice(const Abi& abi) {
  MGPU_RETURN_IF_ERROR(abi.Require(
      {"StreamCreate", "ModuleLoadJIT", "ModuleUnload", "ModuleGetFunction",
       "LaunchKernel", "StreamSynchronize", "MemAlloc", "MemFree", "Memcpy"}));
  return abi.StreamCreate();
}

// Sends an Answer's failure and bytes: once when the library is open, and then
// for every `jobs`th case from `first` on.
Status Serve(const Channel& parent, const Suite& suite,
             const LiveOptions& options, size_t first) {
  for (const auto& [name, value] : options.environment) {
    setenv(name.c_str(), value.c_str(), /*overwrite=*/1);
  }
  MGPU_ASSIGN_OR_RETURN(const Abi abi, Abi::Load(options.library));
  MGPU_ASSIGN_OR_RETURN(const MgpuStream stream, OpenDevice(abi));
  parent.Send({"", ""});
  for (size_t i = first; i < suite.size(); i += options.jobs) {
    const Result<std::string> bytes = RunCase(abi, stream, suite[i].make());
    std::fflush(stdout);  // Kernels may print.
    parent.Send(bytes ? Message{"", *bytes}
                      : Message{bytes.error().message, ""});
  }
  return {};
}

struct Job {
  Status Start(const Suite& suite, const LiveOptions& options, size_t first) {
    is_open = false;
    return worker.Start([&](const Channel& parent) {
      const Status served = Serve(parent, suite, options, first);
      if (!served) parent.Send({served.error().message, ""});
    });
  }

  Answer Receive(std::chrono::seconds timeout) {
    auto message = worker.Receive(timeout);
    if (message) return {std::move(message->at(0)), std::move(message->at(1))};
    return {message.error().timed_out
                ? Format("gave no answer in {} s", timeout.count())
                : message.error().Describe()};
  }

  Worker worker;
  bool is_open = false;  // Whether it has said so of the library.
};

}  // namespace

Side LiveSide(const Suite& suite, const LiveOptions& options) {
  const auto jobs = std::make_shared<std::vector<Job>>(options.jobs);
  return [&suite, options, jobs](size_t index) -> Result<Answer> {
    // The first case runs alone, so that a side which cannot work says so once.
    const size_t ahead = index == 0 ? 1 : options.jobs;
    for (size_t i = index; i < std::min(index + ahead, suite.size()); ++i) {
      Job& job = (*jobs)[i % options.jobs];
      if (job.worker.running()) continue;
      MGPU_RETURN_IF_ERROR(job.Start(suite, options, i));
    }
    Job& job = (*jobs)[index % options.jobs];
    if (!std::exchange(job.is_open, true)) {
      const std::string failure = job.Receive(options.timeout).failure;
      if (!failure.empty()) return Fail(kUnavailable, "{}", failure);
    }
    return job.Receive(options.timeout);
  };
}

}  // namespace mgpu::tools::diff

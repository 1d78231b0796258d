#include "tools/diff/library.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/result.h"
#include "support/format.h"
#include "support/shared_library.h"
#include "tools/diff/case.h"
#include "tools/process/failure.h"

namespace mgpu::tools::diff {

Result<Library> Library::Open(const std::string& path) {
  MGPU_ASSIGN_OR_RETURN(auto shared, driver::SharedLibrary::Open({path}));
  Library library;
  decltype(&mgpuStreamCreate) create_stream = nullptr;
  shared.Require("mgpuStreamCreate", create_stream);
  shared.Require("mgpuModuleLoadJIT", library.load_);
  shared.Require("mgpuModuleUnload", library.unload_);
  shared.Require("mgpuModuleGetFunction", library.get_function_);
  shared.Require("mgpuLaunchKernel", library.launch_);
  shared.Require("mgpuStreamSynchronize", library.synchronize_);
  shared.Require("mgpuMemAlloc", library.allocate_);
  shared.Require("mgpuMemFree", library.free_);
  shared.Require("mgpuMemcpy", library.copy_);
  MGPU_RETURN_IF_ERROR(shared.CheckComplete());
  library.stream_ = create_stream();
  return library;
}

Result<std::string> Library::Run(const Case& launch) const {
  constexpr int kOptimizationLevel = 2;
  const MgpuModule module = load_(launch.ptx.c_str(), kOptimizationLevel);
  const MgpuFunction kernel = module != nullptr
                                  ? get_function_(module, launch.kernel.c_str())
                                  : nullptr;
  if (kernel == nullptr) {
    return Fail(kToolFailed, "could not load kernel {}", Quote(launch.kernel));
  }

  std::vector<Argument> arguments = launch.arguments;
  std::vector<void*> buffers(arguments.size());
  std::vector<void*> parameters;
  for (size_t i = 0; i < arguments.size(); ++i) {
    std::string& bytes = arguments[i].bytes;
    if (arguments[i].role == Argument::Role::kValue) {
      parameters.push_back(bytes.data());
      continue;
    }
    buffers[i] = allocate_(bytes.size(), stream_, /*host_shared=*/0);
    copy_(buffers[i], bytes.data(), bytes.size(), stream_);
    parameters.push_back(static_cast<void*>(&buffers[i]));
  }
  launch_(kernel, launch.grid[0], launch.grid[1], launch.grid[2],
          launch.block[0], launch.block[1], launch.block[2],
          static_cast<int32_t>(launch.shared_bytes), stream_, parameters.data(),
          nullptr, parameters.size());

  std::string results;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].role != Argument::Role::kBuffer) continue;
    std::string& bytes = arguments[i].bytes;
    copy_(bytes.data(), buffers[i], bytes.size(), stream_);
    synchronize_(stream_);
    results += bytes;
  }
  for (void* buffer : buffers) {
    if (buffer != nullptr) free_(buffer, stream_);
  }
  unload_(module);
  return results;
}

}  // namespace mgpu::tools::diff

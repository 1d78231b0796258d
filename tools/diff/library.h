#ifndef MGPU_TOOLS_DIFF_LIBRARY_H_
#define MGPU_TOOLS_DIFF_LIBRARY_H_

#include <string>

#include "mgpu/mgpu.h"
#include "runtime/result.h"
#include "tools/diff/case.h"

namespace mgpu::tools::diff {

// A shared library that has the core of the C ABI, in this process.
class Library {
 public:
  // Fails if `path` cannot be loaded or lacks a function.
  static Result<Library> Open(const std::string& path);

  // Launches the kernel, and returns the bytes of an Answer.
  Result<std::string> Run(const Case& launch) const;

 private:
  Library() = default;

  decltype(&mgpuModuleLoadJIT) load_ = nullptr;
  decltype(&mgpuModuleUnload) unload_ = nullptr;
  decltype(&mgpuModuleGetFunction) get_function_ = nullptr;
  decltype(&mgpuLaunchKernel) launch_ = nullptr;
  decltype(&mgpuStreamSynchronize) synchronize_ = nullptr;
  decltype(&mgpuMemAlloc) allocate_ = nullptr;
  decltype(&mgpuMemFree) free_ = nullptr;
  decltype(&mgpuMemcpy) copy_ = nullptr;
  MgpuStream stream_ = nullptr;
};

}  // namespace mgpu::tools::diff

#endif  // MGPU_TOOLS_DIFF_LIBRARY_H_

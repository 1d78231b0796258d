// The two functions that //runtime:abi needs from whoever links it. The root
// package defines them for libmgpu.so, and //runtime/mock for tests.

#ifndef MGPU_RUNTIME_BACKEND_FACTORY_H_
#define MGPU_RUNTIME_BACKEND_FACTORY_H_

#include <memory>
#include <string>

#include "runtime/backend.h"
#include "runtime/result.h"

namespace mgpu {

// Called once, by the process's first ABI call. The backend is never destroyed.
// A failure ends the process: with 69 if its kind is kUnsupported (the backend
// that was asked for cannot be had), else with 2. `image` is the module that
// this call loads, which may be anything, or null if it loads none.
Result<std::unique_ptr<Backend>> CreateBackend(const BackendContext& context,
                                               const void* image);

// The text of `mgpuDescribeBackends`.
std::string DescribeBackends(const BackendContext& context);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_BACKEND_FACTORY_H_

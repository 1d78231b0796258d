// The C ABI: what libmgpu_registration.so calls.

#include "mgpu/mgpu.h"
#include "mgpu/registration.h"
#include "runtime/abi/entry.h"
#include "runtime/backend.h"
#include "runtime/registration/registry.h"
#include "runtime/report/boundary.h"
#include "runtime/result.h"
#include "support/format.h"

using mgpu::AtBoundary;
using mgpu::KernelRegistry;

void mgpuRegisterFatBinary(const void* handle, const void* wrapper) {
  AtBoundary(__func__,
             [&] { KernelRegistry::Get().AddImage(handle, wrapper); });
}

void mgpuRegisterFunction(const void* handle, const void* key,
                          const char* name) {
  AtBoundary(__func__,
             [&] { KernelRegistry::Get().AddKernel(handle, key, name); });
}

void mgpuUnregisterFatBinary(const void* handle) {
  MgpuModule module = AtBoundary(
      __func__, [&] { return KernelRegistry::Get().RemoveImage(handle); });
  if (module != nullptr) {
    MGPU_ENTRY(handle)(
        [&](mgpu::Backend& backend) { return backend.UnloadModule(module); });
  }
}

void mgpuRegisterManagedVariable(const char* name) {
  MGPU_ENTRY(name)([&](mgpu::Backend&) -> mgpu::Status {
    return mgpu::Fail(mgpu::Kind::kUnsupported,
                      "the __managed__ variable {}, without a vendor's runtime",
                      mgpu::QuotedSymbol(name != nullptr ? name : ""));
  });
}

// The backend of a program that links the mock.

#ifndef MGPU_RUNTIME_MOCK_DISPATCHER_H_
#define MGPU_RUNTIME_MOCK_DISPATCHER_H_

#include <cstdint>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/result.h"

namespace mgpu::mock {

// Sends the ABI's calls to `backend`, or with null to the stand-ins. Returns
// where they went before.
Backend* SendCallsTo(Backend* backend);

// The stand-ins, which the mock also hands out by default. All are thread-safe,
// and none uses GoogleMock, which global constructors may run ahead of.
void* NewHandle();
// The same handle for the same name.
MgpuFunction FunctionNamed(const char* name);
Result<void*> Allocate(uint64_t bytes);
// Ignores an address that `Allocate` did not give.
Status Free(void* address);

}  // namespace mgpu::mock

#endif  // MGPU_RUNTIME_MOCK_DISPATCHER_H_

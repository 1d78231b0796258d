// What the mock hands out by default. None of it uses GoogleMock, which a
// program's global constructors may run ahead of.

#ifndef MGPU_RUNTIME_MOCK_STAND_INS_H_
#define MGPU_RUNTIME_MOCK_STAND_INS_H_

#include <cstdint>

#include "mgpu/mgpu.h"
#include "runtime/result.h"

namespace mgpu::mock {

// All are thread-safe.
void* NewHandle();
// The same handle for the same name.
MgpuFunction FunctionNamed(const char* name);
Result<void*> Allocate(uint64_t bytes);
// Ignores an address that `Allocate` did not give.
Status Free(void* address);

}  // namespace mgpu::mock

#endif  // MGPU_RUNTIME_MOCK_STAND_INS_H_

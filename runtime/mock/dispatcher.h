// The backend of a program that links the mock.

#ifndef MGPU_RUNTIME_MOCK_DISPATCHER_H_
#define MGPU_RUNTIME_MOCK_DISPATCHER_H_

#include "runtime/backend.h"

namespace mgpu::mock {

// Sends the ABI's calls to `backend`, or with null to the stand-ins. Returns
// where they went before.
Backend* SendCallsTo(Backend* backend);

}  // namespace mgpu::mock

#endif  // MGPU_RUNTIME_MOCK_DISPATCHER_H_

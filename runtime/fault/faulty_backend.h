// Makes chosen calls fail, on any backend (MGPU_FAULT).

#ifndef MGPU_RUNTIME_FAULT_FAULTY_BACKEND_H_
#define MGPU_RUNTIME_FAULT_FAULTY_BACKEND_H_

#include <memory>
#include <vector>

#include "runtime/backend.h"
#include "runtime/options.h"

namespace mgpu {

// A failed allocation, load or launch has no effect, and later calls work. Once
// the device is lost every call fails, as after a driver's sticky error; those
// that wait or release still do so, since the work already queued goes on.
std::unique_ptr<Backend> WithFaults(std::unique_ptr<Backend> backend,
                                    std::vector<Fault> faults);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_FAULT_FAULTY_BACKEND_H_

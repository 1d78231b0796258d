// The process that loads the library and runs the bodies of tests.

#ifndef MGPU_CONFORMANCE_HARNESS_WORKER_H_
#define MGPU_CONFORMANCE_HARNESS_WORKER_H_

#include "conformance/harness/settings.h"

namespace mgpu::conformance {

// Opens the library and answers with kDone or kFailure. Then runs each test
// that `socket` names, until it closes, and ends the process with `exit`.
[[noreturn]] void RunWorker(const Settings& settings, int socket);

}  // namespace mgpu::conformance

#endif  // MGPU_CONFORMANCE_HARNESS_WORKER_H_

// Keeps exceptions from the program's code, which may be C.

#ifndef MGPU_RUNTIME_REPORT_BOUNDARY_H_
#define MGPU_RUNTIME_REPORT_BOUNDARY_H_

#include <pthread.h>

#include <functional>
#include <optional>

namespace mgpu {

// For a `catch (...)` block. Says what was thrown in `where` and ends the
// process with 66, without allocating. A thread's cancellation, which is also
// caught there, goes on unwinding.
[[noreturn]] void EndAfterException(const char* where);

// Calls `body`. Whatever the C library or the program calls goes through this:
// exported functions, exit handlers and the start routines of threads.
template <typename Body>
auto AtBoundary(const char* where, const Body& body) {
  try {
    return body();
  } catch (...) {
    EndAfterException(where);
  }
}

// Starts a thread that takes none of the program's signals, and that runs at a
// boundary. Returns nothing if the system refuses.
std::optional<pthread_t> StartOwnThread(const char* name,
                                        std::function<void()> run);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_REPORT_BOUNDARY_H_

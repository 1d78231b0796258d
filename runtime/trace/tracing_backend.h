// Tells a trace of each call, on any backend (MGPU_TRACE).

#ifndef MGPU_RUNTIME_TRACE_TRACING_BACKEND_H_
#define MGPU_RUNTIME_TRACE_TRACING_BACKEND_H_

#include <memory>

#include "runtime/backend.h"
#include "runtime/trace/trace.h"

namespace mgpu {

// `trace` must outlive the result. Streams and events are numbered from 1 in
// the order of their creation, as in findings.
std::unique_ptr<Backend> WithTracing(std::unique_ptr<Backend> backend,
                                     Trace& trace);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_TRACE_TRACING_BACKEND_H_

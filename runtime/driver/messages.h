// The words for what goes wrong above a driver.

#ifndef MGPU_RUNTIME_DRIVER_MESSAGES_H_
#define MGPU_RUNTIME_DRIVER_MESSAGES_H_

#include <string>

#include "runtime/backend.h"
#include "runtime/driver/handle_table.h"
#include "runtime/finding.h"
#include "runtime/result.h"

namespace mgpu::driver {

[[gnu::cold]] Failure WrongHandle(const void* handle, HandleType found,
                                  HandleType wanted);

// The finding for the current call, given `WrongHandle`'s error.
[[gnu::cold]] Finding StreamAsEvent(const Error& error);

// Puts what the call was for, such as "free 0x10", before the driver's words.
[[gnu::cold]] Failure Explain(const Error& error, const std::string& attempt);
[[gnu::cold]] Failure ExplainLaunch(const Error& error,
                                    const LaunchConfig& config);

[[gnu::cold]] Failure LaunchOutOfRange(const LaunchConfig& config);

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_MESSAGES_H_

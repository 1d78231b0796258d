// The words for what goes wrong above a driver.

#ifndef MGPU_RUNTIME_DRIVER_MESSAGES_H_
#define MGPU_RUNTIME_DRIVER_MESSAGES_H_

#include "runtime/backend.h"
#include "runtime/driver/handles.h"
#include "runtime/driver/vendor.h"
#include "runtime/finding.h"
#include "runtime/image/image.h"
#include "runtime/result.h"

namespace mgpu::driver {

Failure WrongHandle(const void* handle, const HandleInfo& found,
                    HandleType wanted);

// For a module that is meant for `wanted`'s GPUs, on one of `in_use`'s.
Failure WrongVendor(ImageFormat format, Vendor wanted, Vendor in_use);

// The finding for the current call, given `WrongHandle`'s error.
Finding StreamAsEvent(const Error& error);

// Puts the launch's sizes before `error`'s message.
Failure ExplainLaunch(const Error& error, const LaunchConfig& config);

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_MESSAGES_H_

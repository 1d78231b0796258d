// The variables in which a loaded module can keep state.

#ifndef MGPU_RUNTIME_DRIVER_MODULE_GLOBALS_H_
#define MGPU_RUNTIME_DRIVER_MODULE_GLOBALS_H_

#include <optional>
#include <set>
#include <string>

#include "runtime/image/image.h"

namespace mgpu::driver {

// The names of all global and constant variables of `image`, or nothing if it
// may have state that no name reaches. In doubt it gives nothing, or a name
// that the driver will not know: it never leaves a variable out.
std::optional<std::set<std::string>> ListGlobals(const Image& image);

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_MODULE_GLOBALS_H_

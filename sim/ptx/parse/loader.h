// Bytes in, checked program out.

#ifndef MGPU_SIM_PTX_PARSE_LOADER_H_
#define MGPU_SIM_PTX_PARSE_LOADER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "runtime/result.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

inline constexpr uint32_t kDefaultSm = 90;

// Loads what `mgpuModuleLoad` or `mgpuModuleLoadJIT` was given: NUL-terminated
// PTX, or a fatbin with PTX in it. Any pointer is safe, and the module keeps no
// reference to it. `size_hint` may be 0 or garbage (see runtime/image/image.h).
// Of a fatbin's PTX it takes what the driver of chip `sm` would.
//
// Fails with kInvalidArgument if the image is unreadable, truncated, malformed
// or past a limit, and with kUnsupported, naming the lowering option that would
// work, if it holds only machine code or bitcode. Thread-safe.
Result<std::shared_ptr<const Module>> LoadModule(const void* image,
                                                 size_t size_hint = 0,
                                                 uint32_t sm = kDefaultSm);

// Parses PTX text, which is copied. The message for malformed text gives its
// line and quotes it. Thread-safe.
Result<std::shared_ptr<const Module>> ParseModule(std::string_view text);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_LOADER_H_

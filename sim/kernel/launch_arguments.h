// Copies a launch's arguments from the caller, whose pointers may be wild.

#ifndef MGPU_SIM_KERNEL_LAUNCH_ARGUMENTS_H_
#define MGPU_SIM_KERNEL_LAUNCH_ARGUMENTS_H_

#include <cstddef>
#include <span>
#include <string_view>

#include "runtime/backend.h"
#include "runtime/result.h"

namespace mgpu::sim {

struct ArgumentPlace {
  size_t offset = 0;
  size_t size = 0;
};

// Copies each of `config.params` to its place in `to`, or fills `to` from
// `config.extra`. Fails with kInvalidArgument, naming `kernel`, if any of that
// is missing or cannot be read.
Status CopyArguments(std::string_view kernel, const LaunchConfig& config,
                     std::span<const ArgumentPlace> places,
                     std::span<std::byte> to);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_KERNEL_LAUNCH_ARGUMENTS_H_

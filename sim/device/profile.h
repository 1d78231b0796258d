// The waits that each vendor's driver adds to those that a program asks for.
// The rules' numbers are those of docs/reference/ordering.md.

#ifndef MGPU_SIM_DEVICE_PROFILE_H_
#define MGPU_SIM_DEVICE_PROFILE_H_

#include "runtime/options.h"

namespace mgpu::sim {

struct ProfileRules {
  // V1: a copy to pageable memory, or from host to host, waits for its stream.
  bool copy_to_pageable_waits = false;
  // V2: a copy reads a pageable source during the call, into a staging buffer.
  bool stages_pageable_source = false;
  // V3: freeing or unregistering waits for the device. Otherwise a free is an
  // operation on its stream.
  bool release_waits = false;
  // V4: the null stream waits for the device's other streams, and they for it.
  bool null_stream_blocks = false;
};

constexpr ProfileRules RulesOf(Profile profile) {
  switch (profile) {
    case Profile::kCuda:
      return {.copy_to_pageable_waits = true,
              .stages_pageable_source = true,
              .release_waits = true};
    case Profile::kHip:
      return {.copy_to_pageable_waits = true,
              .stages_pageable_source = true,
              .release_waits = true,
              .null_stream_blocks = true};
    case Profile::kStrict:
      break;
  }
  return {};
}

}  // namespace mgpu::sim

#endif  // MGPU_SIM_DEVICE_PROFILE_H_

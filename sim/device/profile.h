// The waits that each vendor's driver adds to those that a program asks for.
// The rules' numbers are those of docs/reference/ordering.md.

#ifndef MGPU_SIM_DEVICE_PROFILE_H_
#define MGPU_SIM_DEVICE_PROFILE_H_

#include <cstdint>

#include "runtime/options.h"

namespace mgpu::sim {

// When a copy reads a source in pageable memory.
enum class PageableSource : uint8_t {
  kWhenItRuns,  // The call returns at once, as for any other source.
  kStaged,      // During the call, into a staging buffer.
  kHostWaits,   // When it runs, and the call waits for that.
};

struct ProfileRules {
  // V1: a copy to pageable memory, or from host to host, waits for its stream.
  bool copy_to_pageable_waits = false;
  // V2.
  PageableSource pageable_source = PageableSource::kWhenItRuns;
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
              .pageable_source = PageableSource::kStaged,
              .release_waits = true};
    case Profile::kHip:
      return {.copy_to_pageable_waits = true,
              .pageable_source = PageableSource::kHostWaits,
              .release_waits = true,
              .null_stream_blocks = true};
    case Profile::kStrict:
      break;
  }
  return {};
}

}  // namespace mgpu::sim

#endif  // MGPU_SIM_DEVICE_PROFILE_H_

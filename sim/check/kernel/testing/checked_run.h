// Runs the body of a PTX kernel under a `KernelChecker`.

#ifndef MGPU_SIM_CHECK_KERNEL_TESTING_CHECKED_RUN_H_
#define MGPU_SIM_CHECK_KERNEL_TESTING_CHECKED_RUN_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/backend.h"
#include "runtime/finding.h"
#include "sim/check/shadow/footprint.h"
#include "sim/check/shadow/unwritten_values.h"

namespace mgpu::sim::kernel {

struct CheckedRun {
  std::string fault;  // As `Harness::Run` gives it.
  std::vector<Finding> findings;
  Footprint footprint;
  UnwrittenValues unwritten;
};

struct Schedule {
  int workers = 1;
  std::optional<uint64_t> seed;  // For a random order of blocks and waves.
};

// Most tests are about order alone, and do nothing with what they load.
enum class Loads : uint8_t { kAllCount, kJudgedByUse };

// The body finds these, and has %p, %q, %r0 to %r7, %a and %b to work with:
//   %t, %block, %i  its thread, its block, and its thread in the whole grid
//   %first          whether %t is 0
//   %data, %flags   buffers of 64 KiB of zeros
//   %fresh          one that is uninitialized
//   %own            the address of word %i of %data
//   tile, sync      shared arrays of 4096 and 64 bytes
//   %s              the address of word %t of `tile`
CheckedRun RunChecked(std::string_view body, const LaunchConfig& config,
                      const Schedule& schedule = {},
                      Loads loads = Loads::kAllCount);

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_TESTING_CHECKED_RUN_H_

// What the command line chose.

#ifndef MGPU_CONFORMANCE_HARNESS_SETTINGS_H_
#define MGPU_CONFORMANCE_HARNESS_SETTINGS_H_

#include <cstdint>
#include <string>

namespace mgpu::conformance {

enum class KernelFormat { kAuto, kPtx, kAmd };

struct Settings {
  std::string library;
  std::string backend;  // That the library must turn out to use, if not empty.
  KernelFormat kernels = KernelFormat::kAuto;
  int devices =
      0;  // That tests may use. 0 until `Device::Open` sets the default.
  int hold_ms = 25;        // How long a gate stays closed against a wait.
  int timeout_ms = 20000;  // After which a test counts as hung.
  int litmus_programs = 200;
  uint64_t litmus_seed = 1;  // Of the first program.
};

}  // namespace mgpu::conformance

#endif  // MGPU_CONFORMANCE_HARNESS_SETTINGS_H_

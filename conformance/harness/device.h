// The library under test, with the suite's kernels loaded.

#ifndef MGPU_CONFORMANCE_HARNESS_DEVICE_H_
#define MGPU_CONFORMANCE_HARNESS_DEVICE_H_

#include <string>
#include <string_view>

#include "tools/abi/abi.h"
#include "conformance/harness/settings.h"
#include "mgpu/mgpu.h"

namespace mgpu::conformance {

struct Kernels {
  MgpuModule module = nullptr;
  MgpuFunction gate = nullptr;
  MgpuFunction store = nullptr;
  MgpuFunction mix = nullptr;
  MgpuFunction stamp = nullptr;
  MgpuFunction tally = nullptr;
};

struct Device {
  // Opens the library and loads `kernels`. Returns what went wrong, or "".
  std::string Open();
  // Loads a further module of the same kernels. A failure leaves nulls.
  Kernels LoadKernels() const;
  // Such as "sim, profile cuda, PTX kernels".
  std::string Describe() const;

  Settings settings;
  Abi abi;
  std::string backend;  // Empty for a library that is not mgpu.
  std::string profile;  // Empty unless the backend is the simulator.
  bool amd_kernels = false;
  std::string_view image;
  Kernels kernels;
};

}  // namespace mgpu::conformance

#endif  // MGPU_CONFORMANCE_HARNESS_DEVICE_H_

// The library under test, with the suite's kernels loaded.

#ifndef MGPU_CONFORMANCE_HARNESS_DEVICE_H_
#define MGPU_CONFORMANCE_HARNESS_DEVICE_H_

#include <string>
#include <string_view>

#include "conformance/harness/settings.h"
#include "mgpu/mgpu.h"
#include "runtime/result.h"
#include "tools/abi/abi.h"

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
  // Opens the library and loads `kernels`.
  Status Open();
  // Loads a further module of the same kernels. A failure leaves nulls.
  Kernels LoadKernels() const;
  // Such as "sim, profile cuda, PTX kernels".
  std::string Describe() const;

  Settings settings;
  tools::Abi abi;
  std::string backend;  // Empty for a library that is not mgpu.
  std::string profile;  // Empty unless the backend is the simulator.
  bool amd_kernels = false;
  std::string_view image;
  Kernels kernels;
};

}  // namespace mgpu::conformance

#endif  // MGPU_CONFORMANCE_HARNESS_DEVICE_H_

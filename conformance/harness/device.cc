#include "conformance/harness/device.h"

#include <unistd.h>

#include <cstdlib>
#include <string>

#include "conformance/harness/settings.h"
#include "conformance/kernels/images.h"
#include "support/text.h"

namespace mgpu::conformance {
namespace {

// The library has refused a wrong value by now.
std::string SimulatorProfile() {
  const char* chosen = std::getenv("MGPU_PROFILE");
  const std::string profile = Lowercase(Trim(chosen != nullptr ? chosen : ""));
  return profile.empty() ? "cuda" : profile;
}

int SimulatorDevices() {
  const char* count = std::getenv("MGPU_DEVICES");
  return count != nullptr && Trim(count) == "1" ? 1 : 2;
}

bool HasDeviceFile(const char* path) { return access(path, F_OK) == 0; }

}  // namespace

Status Device::Open() {
  MGPU_ASSIGN_OR_RETURN(abi, tools::Abi::Load(settings.library));
  // What every version of upstream's CUDA and ROCm wrappers has had. A test
  // that needs another function is skipped without it.
  MGPU_RETURN_IF_ERROR(
      abi.Require({"EventCreate", "EventDestroy", "EventRecord",
                   "EventSynchronize", "LaunchKernel", "MemAlloc", "MemFree",
                   "MemHostRegister", "Memcpy", "Memset32", "ModuleGetFunction",
                   "ModuleLoad", "ModuleUnload", "StreamCreate",
                   "StreamDestroy", "StreamSynchronize", "StreamWaitEvent"}));
  if (abi.BackendName != nullptr) backend = abi.BackendName();
  if (!settings.backend.empty() && backend != settings.backend) {
    return Fail(Kind::kUnsupported,
                "the library does not use mgpu's {} backend", settings.backend);
  }
  if (backend == "sim") profile = SimulatorProfile();
  if (settings.devices == 0)
    settings.devices = backend == "sim" ? SimulatorDevices() : 1;

  amd_kernels = settings.kernels == KernelFormat::kAmd;
  if (settings.kernels == KernelFormat::kAuto && HasDeviceFile("/dev/kfd")) {
    amd_kernels =
        backend.empty() ? !HasDeviceFile("/dev/nvidiactl") : backend == "hip";
  }
  image = amd_kernels ? AmdImage() : PtxImage();
  kernels = LoadKernels();
  if (kernels.gate == nullptr) {
    return Fail(Kind::kUnsupported,
                "the library cannot load the kernels ({}); see --kernels",
                Describe());
  }
  return {};
}

Kernels Device::LoadKernels() const {
  Kernels loaded;
  // As MLIR does, which gives PTX to mgpuModuleLoad only before LLVM 18.
  loaded.module = amd_kernels || abi.ModuleLoadJIT == nullptr
                      ? abi.ModuleLoad(image.data(), image.size())
                      : abi.ModuleLoadJIT(image.data(), /*opt_level=*/2);
  if (loaded.module == nullptr) return loaded;
  loaded.gate = abi.ModuleGetFunction(loaded.module, "gate");
  loaded.store = abi.ModuleGetFunction(loaded.module, "store");
  loaded.mix = abi.ModuleGetFunction(loaded.module, "mix");
  loaded.stamp = abi.ModuleGetFunction(loaded.module, "stamp");
  loaded.tally = abi.ModuleGetFunction(loaded.module, "tally");
  return loaded;
}

std::string Device::Describe() const {
  return (backend.empty() ? "not mgpu" : backend) +
         (profile.empty() ? "" : ", profile " + profile) +
         (amd_kernels ? ", AMD kernels" : ", PTX kernels");
}

}  // namespace mgpu::conformance

// The backends of libmgpu.so, and how one is chosen.

#include <unistd.h>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/backend_factory.h"
#include "runtime/cuda/cuda_backend.h"
#include "runtime/driver/driver.h"
#include "runtime/hip/hip_backend.h"
#include "runtime/image/image.h"
#include "sim/api/simulator.h"
#include "sim/check/checker.h"

namespace mgpu {
namespace {

using driver::Vendor;

struct Candidate {
  BackendChoice choice;
  const char* name;
  std::optional<Vendor> vendor;
  // A GPU's fails with kUnsupported only if there is no driver or no device.
  Result<std::unique_ptr<Backend>> (*create)(const BackendContext&);
};

Result<std::unique_ptr<Backend>> CreateCheckedSimulator(
    const BackendContext& context) {
  return sim::CreateSimulator(context, sim::CreateChecker);
}

// In the order in which `auto` prefers them.
constexpr auto kCandidates = std::to_array<Candidate>({
    {BackendChoice::kCuda, "cuda", Vendor::kNvidia, CreateCudaBackend},
    {BackendChoice::kHip, "hip", Vendor::kAmd, CreateHipBackend},
    {BackendChoice::kSim, "sim", std::nullopt, CreateCheckedSimulator},
});

// Whether `auto` tries a vendor's GPU for a program whose first call loads
// `image`, or loads nothing.
bool IsWorthTrying(Vendor vendor, const void* image) {
  if (const Result<Image> module = InspectImage(image)) {
    if (const auto wanted = driver::VendorOf(module->format))
      return vendor == wanted;
  }
  // HIP's library is slow to load, and often installed where there is no GPU.
  return vendor != Vendor::kAmd || access("/dev/kfd", F_OK) == 0 ||
         access("/dev/dxg", F_OK) == 0;
}

}  // namespace

Result<std::unique_ptr<Backend>> CreateBackend(const BackendContext& context,
                                               const void* image) {
  const bool is_auto = context.options.backend == BackendChoice::kAuto;
  for (const auto& [choice, name, vendor, create] : kCandidates) {
    if (!vendor || !(is_auto ? IsWorthTrying(*vendor, image)
                             : choice == context.options.backend))
      continue;
    Result<std::unique_ptr<Backend>> backend = create(context);
    if (backend) return backend;
    if (is_auto && backend.error().kind == Kind::kUnsupported) continue;
    return Fail(Kind::kUnsupported, "the {} backend cannot start: {}", name,
                backend.error().Text())
        .WithAdvice("To run without a GPU, set MGPU_BACKEND=sim.");
  }
  return CreateCheckedSimulator(context);
}

std::string DescribeBackends(const BackendContext& context) {
  std::string text;
  for (const Candidate& candidate : kCandidates) {
    const Result<std::unique_ptr<Backend>> backend = candidate.create(context);
    if (!backend) {
      text += Format("{}: not available: {}\n", candidate.name,
                     backend.error().Text());
      continue;
    }
    text += Format("{}: available\n", candidate.name);
    int number = 0;
    for (const std::string& device : (*backend)->DescribeDevices()) {
      text += Format("  device {}: {}\n", number++, device);
    }
  }
  return text;
}

}  // namespace mgpu

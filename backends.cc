// The backends of libmgpu.so, and how one is chosen.

#include <unistd.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "runtime/backend_factory.h"
#include "runtime/cuda/cuda_backend.h"
#include "runtime/hip/hip_backend.h"
#include "sim/check/checker.h"
#include "sim/simulator.h"

namespace mgpu {
namespace {

struct Candidate {
  BackendChoice choice;
  const char* name;
  Result<std::unique_ptr<Backend>> (*create)(const BackendContext&);
  // Whether `auto` should try it. HIP's library is slow to load, and often
  // installed where there is no AMD GPU.
  bool (*is_worth_trying)();
};

bool Always() { return true; }

bool HasAmdDriver() {
  return access("/dev/kfd", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}

Result<std::unique_ptr<Backend>> CreateCheckedSimulator(
    const BackendContext& context) {
  return sim::CreateSimulator(context, sim::CreateChecker);
}

// In the order in which `auto` prefers them.
constexpr auto kCandidates = std::to_array<Candidate>({
    {BackendChoice::kCuda, "cuda", CreateCudaBackend, Always},
    {BackendChoice::kHip, "hip", CreateHipBackend, HasAmdDriver},
    {BackendChoice::kSim, "sim", CreateCheckedSimulator, Always},
});

}  // namespace

Result<std::unique_ptr<Backend>> CreateBackend(const BackendContext& context,
                                               const void* /*image*/) {
  const BackendChoice wanted = context.options.backend;
  Result<std::unique_ptr<Backend>> backend;
  for (const Candidate& candidate : kCandidates) {
    if (wanted == BackendChoice::kAuto ? candidate.is_worth_trying()
                                       : wanted == candidate.choice) {
      backend = candidate.create(context);
      if (backend) break;
    }
  }
  return backend;
}

std::string DescribeBackends(const BackendContext& context) {
  std::string text;
  for (const Candidate& candidate : kCandidates) {
    const Result<std::unique_ptr<Backend>> backend = candidate.create(context);
    if (!backend) {
      text += Format("{}: not available: {}\n", candidate.name,
                     backend.error().message);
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

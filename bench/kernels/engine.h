// Something that runs the benchmark's kernels.

#ifndef MGPU_BENCH_KERNELS_ENGINE_H_
#define MGPU_BENCH_KERNELS_ENGINE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "bench/kernels/workloads.h"
#include "tools/abi/abi.h"

namespace mgpu::bench {

// Errors end the process.
class Engine {
 public:
  static constexpr size_t kBuffers = 3;
  static constexpr size_t kOut = 2;

  virtual ~Engine() = default;

  // Replaces the buffers by those of `workload`. Returns a function that
  // launches its kernel and waits for it.
  virtual std::function<void()> Prepare(const Workload& workload) = 0;
  virtual void Write(size_t buffer, std::span<const uint32_t> words) = 0;
  virtual void Read(size_t buffer, std::span<uint32_t> words) = 0;
};

std::unique_ptr<Engine> MakeOpenClEngine(std::string_view platform,
                                         const std::string& source);
// Kernels whose names start with "mlir_" are in `mlir_ptx`.
std::unique_ptr<Engine> MakeMgpuEngine(const tools::Abi& abi,
                                       const std::string& ptx,
                                       const std::string& mlir_ptx);

}  // namespace mgpu::bench

#endif  // MGPU_BENCH_KERNELS_ENGINE_H_

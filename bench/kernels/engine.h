// Something that runs the benchmark's kernels.

#ifndef MGPU_BENCH_KERNELS_ENGINE_H_
#define MGPU_BENCH_KERNELS_ENGINE_H_

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace mgpu::bench {

// Every kernel takes the buffers (a, b, out) and a size.
struct Call {
  std::string kernel;
  size_t size = 0;
  std::array<size_t, 2> grid = {1, 1};
  std::array<size_t, 2> block = {1, 1};
};

// Errors end the process.
class Engine {
 public:
  static constexpr size_t kBuffers = 3;
  static constexpr size_t kOut = 2;
  static constexpr size_t kBufferWords = 1 << 22;

  virtual ~Engine() = default;

  virtual void Write(size_t buffer, std::span<const float> words) = 0;
  virtual void Read(size_t buffer, std::span<float> words) = 0;
  // Returns a function that launches the kernel and waits for it.
  virtual std::function<void()> Prepare(const Call& call) = 0;
  // The same for an empty kernel, as a program would launch one.
  virtual std::function<void()> PrepareEmpty() = 0;
};

std::unique_ptr<Engine> MakeOpenClEngine(std::string_view platform,
                                         const std::string& source);
// Kernels whose names start with "mlir_" are in `mlir_ptx`.
std::unique_ptr<Engine> MakeMgpuEngine(const std::string& ptx,
                                       const std::string& mlir_ptx);

}  // namespace mgpu::bench

#endif  // MGPU_BENCH_KERNELS_ENGINE_H_

// Times a 1024x1024x1024 product with and without tensor cores, and checks it.
// MGPU_CHECK, MGPU_THREADS and the other variables apply.

#include <benchmark/benchmark.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "mgpu/mgpu.h"
#include "sim/numeric/float.h"
#include "support/random.h"

namespace mgpu {
namespace {

constexpr int kSide = 1024;
constexpr size_t kElements = size_t{kSide} * kSide;

struct Kernel {
  const char* name;
  bool halves;
  int threads_x, threads_y;
  int tile;  // The side of a block's part of C.
};

// Sixteenths from -2 to 2, whose sums are exact however they are computed.
std::vector<float> RandomMatrix(uint32_t seed) {
  Random random(seed);
  std::vector<float> matrix(kElements);
  for (float& value : matrix)
    value = static_cast<float>(random.Below(65)) / 16 - 2;
  return matrix;
}

void* Upload(const std::vector<float>& matrix, bool as_halves) {
  std::vector<uint16_t> halves;
  for (size_t i = 0; as_halves && i < kElements; ++i) {
    halves.push_back(numeric::FromDouble(numeric::kF16, matrix[i]));
  }
  const size_t bytes = kElements * (as_halves ? 2 : 4);
  void* buffer = mgpuMemAlloc(bytes, nullptr, 0);
  mgpuMemcpy(
      buffer,
      as_halves ? static_cast<const void*>(halves.data()) : matrix.data(),
      bytes, nullptr);
  mgpuStreamSynchronize(nullptr);
  return buffer;
}

void Product(benchmark::State& state, const Kernel& kernel) {
  std::ifstream file("bench/matrix/products.ptx");
  const std::string text(std::istreambuf_iterator<char>(file), {});
  MgpuModule module = mgpuModuleLoadJIT(text.c_str(), 3);
  MgpuFunction function = mgpuModuleGetFunction(module, kernel.name);
  const std::vector<float> a = RandomMatrix(1);
  const std::vector<float> b = RandomMatrix(2);
  std::vector<float> c(kElements);
  std::array buffers = {Upload(a, kernel.halves), Upload(b, kernel.halves),
                        Upload(c, false)};
  int side = kSide;
  std::array<void*, 4> arguments = {&buffers[0], &buffers[1], &buffers[2],
                                    &side};
  for ([[maybe_unused]] auto iteration : state) {
    mgpuLaunchKernel(function, kSide / kernel.tile, kSide / kernel.tile, 1,
                     kernel.threads_x, kernel.threads_y, 1, 0, nullptr,
                     arguments.data(), nullptr, arguments.size());
    mgpuStreamSynchronize(nullptr);
  }

  mgpuMemcpy(c.data(), buffers[2], 4 * kElements, nullptr);
  mgpuStreamSynchronize(nullptr);
  for (size_t at = 0; at < kElements; at += 997) {
    float sum = 0;
    for (size_t k = 0; k < kSide; ++k) {
      sum += a[at / kSide * kSide + k] * b[k * kSide + at % kSide];
    }
    if (c[at] != sum) state.SkipWithError("the product is wrong");
  }
  for (void* buffer : buffers) mgpuMemFree(buffer, nullptr);
  mgpuModuleUnload(module);
}

void InMilliseconds(benchmark::internal::Benchmark* benchmark) {
  benchmark->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(Product, scalar, Kernel{"scalar", false, 16, 16, 16})
    ->Apply(InMilliseconds);
BENCHMARK_CAPTURE(Product, wmma, Kernel{"with_wmma", true, 128, 4, 64})
    ->Apply(InMilliseconds);
BENCHMARK_CAPTURE(Product, wmma_one_warp, Kernel{"with_wmma", true, 32, 1, 16})
    ->Apply(InMilliseconds);
BENCHMARK_CAPTURE(Product, mma, Kernel{"with_mma", true, 128, 1, 64})
    ->Apply(InMilliseconds);

}  // namespace
}  // namespace mgpu

BENCHMARK_MAIN();

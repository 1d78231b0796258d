// The benchmark's kernels, with their sizes and inputs.

#ifndef MGPU_BENCH_KERNELS_WORKLOADS_H_
#define MGPU_BENCH_KERNELS_WORKLOADS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace mgpu::bench {

enum class Input {
  kBits,
  kWholeNumbers,  // Floats that are small enough for exact sums.
  kFractions,     // Floats from -1 to 1. Results are compared to a tolerance.
  kHalves,        // Small whole numbers.
  kSorted,        // The first buffer's words ascend.
  kSparse,        // The first buffer is a matrix in CSR form.
};

enum class Shape { kLine, kSquare };

// Every kernel takes the buffers (a, b, out) and a size. Each buffer has `size`
// words, or its square.
struct Workload {
  size_t words() const { return shape == Shape::kLine ? size : size * size; }
  std::array<size_t, 2> Grid() const;
  // The same at every call.
  std::vector<uint32_t> MakeInput(size_t buffer) const;

  std::string_view kernel;
  Input input;
  Shape shape;
  size_t size;
  std::array<size_t, 2> block = {256, 1};
  size_t words_per_thread = 1;  // Along a row.
  // What Oclgrind can do in a moment, or 0 if it leaves this kernel out.
  size_t small_size = 0;
  int power = 1;  // Of `size`, by which the work grows.
};

std::span<const Workload> Workloads();

}  // namespace mgpu::bench

#endif  // MGPU_BENCH_KERNELS_WORKLOADS_H_

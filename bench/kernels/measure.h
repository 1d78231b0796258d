// Times the kernels on one engine.

#ifndef MGPU_BENCH_KERNELS_MEASURE_H_
#define MGPU_BENCH_KERNELS_MEASURE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "bench/kernels/engine.h"

namespace mgpu::bench {

struct Workload {
  std::string_view kernel;
  std::array<size_t, 2> block;
  // The work is `size` to the power of this, on data of `size` or its square.
  int dimensions;
  size_t small_size;  // What Oclgrind can do in a moment.
  size_t size;
  bool is_compute_bound = false;
  size_t items_per_thread = 1;
};

std::span<const Workload> Workloads();

struct Measurement {
  double nanoseconds = 0;  // For each unit of work, in the best run.
  uint64_t checksum = 0;   // Of the output.
};

Measurement Measure(Engine& engine, const Workload& workload, bool small);

// The best time of `run`, in nanoseconds, in `seconds` of trying.
double BestTime(const std::function<void()>& run, double seconds);

}  // namespace mgpu::bench

#endif  // MGPU_BENCH_KERNELS_MEASURE_H_

#include "bench/kernels/measure.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "support/random.h"

namespace mgpu::bench {
namespace {

constexpr double kSecondsEach = 0.2;

constexpr Workload kWorkloads[] = {
    {"axpy", {256, 1}, 1, 1 << 14, 1 << 22},
    {"tiled_product", {16, 16}, 3, 32, 512, true},
    {"block_sums", {256, 1}, 1, 1 << 12, 1 << 22},
    {"blur", {16, 16}, 2, 96, 2048},
    {"escape_time", {16, 16}, 2, 48, 1024, true},
    {"count_bytes", {256, 1}, 1, 1 << 14, 1 << 22, false, 16},
    {"gather", {192, 1}, 1, 10'000, 1'000'000},
    {"mlir_add", {100, 1}, 2, 100, 2000},
    {"mlir_product", {12, 12}, 3, 30, 300, true},
    {"mlir_transpose", {32, 6}, 2, 100, 2000},
};

Call MakeCall(const Workload& workload, size_t size) {
  Call call = {
      std::string(workload.kernel), size, {size, size}, workload.block};
  if (workload.block[1] == 1) {
    call.grid = {(workload.dimensions == 1 ? size : size * size) /
                     workload.items_per_thread,
                 1};
  }
  for (size_t i = 0; i < 2; ++i) {
    call.grid[i] = (call.grid[i] + call.block[i] - 1) / call.block[i];
  }
  return call;
}

}  // namespace

std::span<const Workload> Workloads() { return kWorkloads; }

double BestTime(const std::function<void()>& run, double seconds) {
  using Clock = std::chrono::steady_clock;
  using Nanoseconds = std::chrono::duration<double, std::nano>;
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  double best = HUGE_VAL;
  for (int runs = 0; runs < 2 || Clock::now() < end; ++runs) {
    const auto start = Clock::now();
    run();
    best = std::min(best, Nanoseconds(Clock::now() - start).count());
  }
  return best;
}

Measurement Measure(Engine& engine, const Workload& workload, bool small) {
  const size_t size = small ? workload.small_size : workload.size;
  std::vector<float> words(workload.dimensions == 1 ? size : size * size);
  Random random(size);
  for (size_t buffer = 0; buffer < Engine::kBuffers; ++buffer) {
    for (float& word : words) {
      word = buffer == Engine::kOut ? 0
                                    : static_cast<int>(random.Below(256)) - 128;
    }
    engine.Write(buffer, words);
  }
  const std::function<void()> launch = engine.Prepare(MakeCall(workload, size));
  launch();
  engine.Read(Engine::kOut, words);
  Measurement measurement;
  for (float word : words) {
    measurement.checksum =
        measurement.checksum * 1'000'003 + std::bit_cast<uint32_t>(word);
  }
  measurement.nanoseconds =
      BestTime(launch, kSecondsEach) / std::pow(size, workload.dimensions);
  return measurement;
}

}  // namespace mgpu::bench

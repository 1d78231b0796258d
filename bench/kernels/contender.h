// An engine with its settings. Each has a process of its own, since engines
// read their settings once.

#ifndef MGPU_BENCH_KERNELS_CONTENDER_H_
#define MGPU_BENCH_KERNELS_CONTENDER_H_

#include <cmath>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "bench/kernels/engine.h"
#include "runtime/result.h"
#include "tools/process/environment.h"
#include "tools/process/worker.h"

namespace mgpu::bench {

// Of the best launch, in seconds.
struct Times {
  void KeepBest(Times other) {
    elapsed = std::fmin(elapsed, other.elapsed);
    processor = std::fmin(processor, other.processor);
  }

  double elapsed = NAN;
  double processor = NAN;  // Of all threads.
};

struct Measurement {
  Times times;
  std::string output;  // What the last launch left in `out`.
};

class Contender {
 public:
  using MakeEngine = std::function<std::unique_ptr<Engine>()>;

  Contender(std::string name, tools::Environment settings, MakeEngine make)
      : name_(std::move(name)),
        settings_(std::move(settings)),
        make_(std::move(make)) {}

  const std::string& name() const { return name_; }

  // Launches `Workloads()[index]` at `size` for `seconds`, and at least twice.
  // After a failure, the next call starts a new process.
  Result<Measurement> Measure(size_t index, size_t size, double seconds);

 private:
  void Serve(const tools::Channel& channel) const;

  std::string name_;
  tools::Environment settings_;
  MakeEngine make_;
  tools::Worker worker_;
};

}  // namespace mgpu::bench

#endif  // MGPU_BENCH_KERNELS_CONTENDER_H_

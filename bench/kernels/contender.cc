#include "bench/kernels/contender.h"

#include <sys/prctl.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <vector>

#include "support/format.h"
#include "support/number.h"
#include "tools/process/failure.h"

namespace mgpu::bench {
namespace {

constexpr std::chrono::minutes kPatience(2);

double Seconds(clockid_t clock) {
  timespec now = {};
  clock_gettime(clock, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

Times Now() {
  return {Seconds(CLOCK_MONOTONIC), Seconds(CLOCK_PROCESS_CPUTIME_ID)};
}

Measurement Run(Engine& engine, const Workload& workload, double seconds) {
  const std::function<void()> launch = engine.Prepare(workload);
  for (size_t buffer = 0; buffer < Engine::kOut; ++buffer) {
    engine.Write(buffer, workload.MakeInput(buffer));
  }
  std::vector<uint32_t> words(workload.words());
  Times best;
  const double end = Now().elapsed + seconds;
  for (int runs = 0; runs < 2 || Now().elapsed < end; ++runs) {
    engine.Write(Engine::kOut, words);
    const Times before = Now();
    launch();
    const Times after = Now();
    best.KeepBest(
        {after.elapsed - before.elapsed, after.processor - before.processor});
  }
  engine.Read(Engine::kOut, words);
  return {best,
          {reinterpret_cast<const char*>(words.data()),
           words.size() * sizeof(uint32_t)}};
}

}  // namespace

Result<Measurement> Contender::Measure(size_t index, size_t size,
                                       double seconds) {
  if (!worker_.running()) {
    const Status started = worker_.Start(
        [this](const tools::Channel& channel) { Serve(channel); });
    if (!started) return tl::unexpected(started.error());
  }
  worker_.Send(
      {Format("{}", index), Format("{}", size), Format("{}", seconds)});
  auto reply = worker_.Receive(kPatience);
  if (!reply) return Fail(tools::kToolFailed, "{}", reply.error().Describe());
  return Measurement{
      {*ParseNumber<double>(reply->at(0)), *ParseNumber<double>(reply->at(1))},
      std::move(reply->at(2))};
}

void Contender::Serve(const tools::Channel& channel) const {
  prctl(PR_SET_NAME, name_.c_str());  // For `perf report --comms`.
  for (const auto& [name, value] : settings_) {
    setenv(name.c_str(), value.c_str(), /*replace=*/1);
  }
  const std::unique_ptr<Engine> engine = make_();
  while (const auto request = channel.Receive()) {
    Workload workload = Workloads()[*ParseNumber<size_t>(request->at(0))];
    workload.size = *ParseNumber<size_t>(request->at(1));
    const auto [times, output] =
        Run(*engine, workload, *ParseNumber<double>(request->at(2)));
    channel.Send(
        {Format("{}", times.elapsed), Format("{}", times.processor), output});
  }
}

}  // namespace mgpu::bench

// Runs programs on the simulator, checks on, at one size and at ten times that.
// Prints the processor time for each unit of work and the peak memory, as a
// table for the manual.
//
//   bazel run //bench/scale [-- PART_OF_A_NAME]

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/support/gpu.h"
#include "tools/process/worker.h"

namespace mgpu::sim::test {
namespace {

constexpr int kThreads = 32;
constexpr int kRepeats = 2;

// What MLIR emits for a launch without tokens.
template <bool kTouchesMemory, bool kLeaks>
void Plain(int launches) {
  Word* const data = Device(kThreads);
  for (int i = 0; i < launches; ++i) {
    const MgpuStream stream = mgpuStreamCreate();
    if (kTouchesMemory) {
      Step(stream, data, data, kThreads);
    } else {
      Launch("empty", stream, kThreads, {});
    }
    mgpuStreamSynchronize(stream);
    if (!kLeaks) mgpuStreamDestroy(stream);
  }
}

// What it emits for a line of tokens. The host waits only at the end.
template <bool kLeaks>
void Forked(int launches) {
  Word* const data = Device(kThreads);
  MgpuStream stream = mgpuStreamCreate();
  for (int i = 0; i < launches; ++i) {
    const MgpuStream old = std::exchange(stream, mgpuStreamCreate());
    Wait(stream, old);
    if (!kLeaks) mgpuStreamDestroy(old);
    Step(stream, data, data, kThreads);
  }
  mgpuStreamSynchronize(stream);
}

// One stream makes each slice of a buffer, a stream of the slice's own updates
// it, and a last one gathers them. Nothing orders the slices' streams.
void Wide(int count) {
  Word* const data = Uninitialized(count * kThreads);
  Word* const sum = Device(kThreads);
  const MgpuStream producer = mgpuStreamCreate();
  std::vector<MgpuStream> streams;
  for (int i = 0; i < count; ++i) {
    Word* const slice = data + i * kThreads;
    Fill(producer, slice, kThreads);
    Wait(streams.emplace_back(mgpuStreamCreate()), producer);
    Step(streams.back(), slice, slice, kThreads);
  }
  const MgpuStream consumer = mgpuStreamCreate();
  for (int i = 0; i < count; ++i) {
    Wait(consumer, streams[i]);
    Step(consumer, sum, data + i * kThreads, kThreads);
  }
  mgpuStreamSynchronize(consumer);
}

// Two streams update the even and the odd words of one buffer.
void Interleaved(int kibibytes) {
  constexpr int kWordsPerKibibyte = 1024 / sizeof(Word);
  Word* const data = Device(size_t{kWordsPerKibibyte} * kibibytes);
  const std::array streams = {mgpuStreamCreate(), mgpuStreamCreate()};
  const void* const stride = reinterpret_cast<void*>(2);
  for (const int i : {0, 1}) {
    Launch("step", streams[i], kWordsPerKibibyte / 2,
           {data + i, data + i, stride}, kibibytes);
  }
  Synchronize({streams[0], streams[1]});
}

// Each launch updates a column of one matrix. They take turns on two streams,
// or have one each.
template <bool kSharesStreams>
void Columns(int columns) {
  Word* const matrix = Device(size_t{kThreads} * columns);
  std::vector<MgpuStream> streams(kSharesStreams ? 2 : columns);
  std::ranges::generate(streams, mgpuStreamCreate);
  for (int i = 0; i < columns; ++i) {
    Step(streams[i % streams.size()], matrix + i, matrix + i, kThreads,
         columns);
  }
  std::ranges::for_each(streams, mgpuStreamSynchronize);
}

// Launches on streams of their own count in one word.
template <bool kLocks>
void Counting(int launches) {
  Word* const words = Device(2);
  std::vector<MgpuStream> streams(launches);
  std::ranges::generate(streams, mgpuStreamCreate);
  for (const MgpuStream stream : streams) {
    Launch(kLocks ? "count_under_lock" : "count", stream, 1,
           {words, words + 1});
  }
  std::ranges::for_each(streams, mgpuStreamSynchronize);
}

// The host waits for the slices of a host-shared buffer one by one.
void SharedSlices(int count) {
  Word* const data = Shared(count * kThreads);
  std::vector<MgpuStream> streams(count);
  std::ranges::generate(streams, mgpuStreamCreate);
  for (int i = 0; i < count; ++i)
    Fill(streams[i], data + i * kThreads, kThreads);
  std::ranges::for_each(streams, mgpuStreamSynchronize);
}

struct Scenario {
  const char* name;
  const char* unit;
  int size;
  void (*run)(int size);
};

constexpr std::array kScenarios = {
    Scenario{"empty kernel", "launch", 100'000, Plain<false, false>},
    Scenario{"empty kernel, leaked", "launch", 100'000, Plain<false, true>},
    Scenario{"update", "launch", 100'000, Plain<true, false>},
    Scenario{"update, leaked", "launch", 100'000, Plain<true, true>},
    Scenario{"forks", "launch", 100'000, Forked<false>},
    Scenario{"forks, leaked", "launch", 100'000, Forked<true>},
    Scenario{"unordered streams", "stream", 10'000, Wide},
    Scenario{"columns, two streams", "launch", 4'000, Columns<true>},
    Scenario{"columns, a stream each", "launch", 4'000, Columns<false>},
    Scenario{"one counter", "launch", 4'000, Counting<false>},
    Scenario{"one lock", "launch", 4'000, Counting<true>},
    Scenario{"host-shared slices", "fill", 4'000, SharedSlices},
    Scenario{"even and odd words", "KiB", 100 << 10, Interleaved},
};

struct Cost {
  double microseconds = 0;  // For each unit.
  double bytes = 0;
};

// Each run has a process of its own, so that its peak is its own.
Cost Measure(const Scenario& scenario, int size) {
  tools::Worker worker;
  const Status started = worker.Start([&](const tools::Channel&) {
    scenario.run(size);
    std::exit(EXIT_SUCCESS);
  });
  if (!started || !worker.Finish(std::chrono::hours(1)).ok()) {
    std::fprintf(stderr, "\"%s\" failed at size %d\n", scenario.name, size);
    std::exit(EXIT_FAILURE);
  }
  const rusage& usage = worker.usage();
  const auto microseconds = [](timeval time) {
    return 1e6 * time.tv_sec + time.tv_usec;
  };
  return {(microseconds(usage.ru_utime) + microseconds(usage.ru_stime)) / size,
          1024.0 * usage.ru_maxrss};
}

void Compare(const Scenario& scenario) {
  std::array<Cost, 2> best;
  for (int i = 0; i < kRepeats; ++i) {
    for (const int large : {0, 1}) {
      const Cost cost = Measure(scenario, scenario.size * (large ? 10 : 1));
      if (i == 0 || cost.microseconds < best[large].microseconds) {
        best[large] = cost;
      }
    }
  }
  const auto [small, large] = best;
  std::printf("| %s | %s | %d | %.2f | %.2f | %.2f | %.0f | %.0f |\n",
              scenario.name, scenario.unit, scenario.size, small.microseconds,
              large.microseconds, large.microseconds / small.microseconds,
              large.bytes / (1 << 20),
              std::max(large.bytes - small.bytes, 0.0) / (9.0 * scenario.size));
}

}  // namespace
}  // namespace mgpu::sim::test

int main(int argc, char** argv) {
  setenv("MGPU_BACKEND", "sim", /*replace=*/1);
  setenv("MGPU_CHECK", "error", /*replace=*/1);
  std::puts(
      "| Program | Unit | n | µs a unit at n | At 10 n | Growth "
      "| Peak MiB at 10 n | More bytes a unit |\n"
      "| --- | --- | --: | --: | --: | --: | --: | --: |");
  for (const auto& scenario : mgpu::sim::test::kScenarios) {
    if (argc < 2 || std::string_view(scenario.name).find(argv[1]) !=
                        std::string_view::npos) {
      mgpu::sim::test::Compare(scenario);
    }
  }
}

// Runs the same kernels on mgpu, PoCL and Oclgrind, and compares their speed.
//
//   bazel run //bench/kernels
//
// Each engine gets a process, since they read their settings at start-up. The
// exit status is 1 if one fails or gives other results than PoCL.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "bench/kernels/engine.h"
#include "bench/kernels/measure.h"
#include "support/file.h"
#include "support/format.h"
#include "tools/process/files.h"
#include "tools/process/process.h"

namespace mgpu::bench {
namespace {

constexpr int kRounds = 3;
constexpr int kEmptyLaunches = 1000;

using Results = std::map<std::string, Measurement, std::less<>>;

struct Contender {
  std::string_view title;
  tools::Command command;
  Results results;
};

std::string Source(const std::string& name) {
  return ReadFile("bench/kernels/" + name).value();
}

// Prints a line for each measurement. `work` is "all", "small" or the name of
// one kernel.
int Serve(std::string_view platform, std::string_view work) {
  const std::unique_ptr<Engine> engine =
      platform == "mgpu"
          ? MakeMgpuEngine(Source("kernels.cl.ptx"), Source("kernels.mlir.ptx"))
          : MakeOpenClEngine(platform, Source("kernels.cl"));
  const auto print = [](std::string_view name, const Measurement& measurement) {
    std::puts(Format("{} {:.4} {}", name, measurement.nanoseconds,
                     measurement.checksum)
                  .c_str());
  };
  const bool all = work == "all" || work == "small";
  for (const Workload& workload : Workloads()) {
    if (all || work == workload.kernel) {
      print(workload.kernel, Measure(*engine, workload, work == "small"));
    }
  }
  if (work != "all") return 0;
  const auto launch_many = [launch = engine->PrepareEmpty()] {
    for (int i = 0; i < kEmptyLaunches; ++i) launch();
  };
  print("empty", {BestTime(launch_many, 0.1) / kEmptyLaunches});
  return 0;
}

// Keeps the best times. Returns false if the process fails.
bool RunOnce(Contender& contender) {
  const auto outcome = tools::Run(contender.command);
  std::fputs((outcome ? outcome->err : outcome.error().message + "\n").c_str(),
             stderr);
  if (!outcome || !outcome->ok()) return false;
  std::istringstream lines(outcome->out);
  std::string name;
  for (Measurement next; lines >> name >> next.nanoseconds >> next.checksum;) {
    Measurement& best = contender.results.try_emplace(name, next).first->second;
    best.nanoseconds = std::min(best.nanoseconds, next.nanoseconds);
  }
  return true;
}

double Time(const Contender& contender, std::string_view kernel) {
  return contender.results.find(kernel)->second.nanoseconds;
}

bool Agree(const Contender& contender, const Contender& reference) {
  return std::ranges::all_of(contender.results, [&](const auto& result) {
    if (result.second.checksum == reference.results.at(result.first).checksum)
      return true;
    std::puts(
        Format("{}: {} gives another result", contender.title, result.first)
            .c_str());
    return false;
  });
}

// The geometric mean, the least and the most of `top / bottom`.
std::string Ratio(const Contender& top, const Contender& bottom,
                  bool compute_bound = false) {
  std::vector<double> ratios;
  double logarithms = 0;
  for (const Workload& workload : Workloads()) {
    if (compute_bound && !workload.is_compute_bound) continue;
    ratios.push_back(Time(top, workload.kernel) /
                     Time(bottom, workload.kernel));
    logarithms += std::log(ratios.back());
  }
  return Format("{} / {}: {:.2f} (from {:.2f} to {:.2f})", top.title,
                bottom.title, std::exp(logarithms / ratios.size()),
                std::ranges::min(ratios), std::ranges::max(ratios));
}

int Compare() {
  setenv("MGPU_BACKEND", "sim", 1);
  const std::string self = tools::RealPath("/proc/self/exe");
  const auto mgpu = [&](tools::Environment settings) {
    settings.emplace("MGPU_CHECK", "off");
    return tools::Command{{self, "mgpu", "all"}, settings};
  };
  Contender pocl = {"PoCL", {{self, "Portable", "all"}}};
  Contender unchecked = {"unchecked", mgpu({})};
  Contender checked = {"checked", mgpu({{"MGPU_CHECK", "error"}})};
  Contender avx2 = {"AVX2", mgpu({{"MGPU_SIMD", "avx2"}})};
  Contender alone = {"one thread", mgpu({{"MGPU_THREADS", "1"}})};
  Contender oclgrind = {
      "Oclgrind races",
      {{"oclgrind", "--data-races", self, "Oclgrind", "small"}}};
  const std::vector<Contender*> columns = {&pocl, &unchecked, &checked,
                                           &avx2, &alone,     &oclgrind};
  for (int round = 0; round < kRounds; ++round) {
    for (Contender* contender : columns) {
      if (!RunOnce(*contender)) return 1;
    }
  }

  std::string text = Format("{:16}", "ns per unit");
  for (const Contender* contender : columns)
    text += Format("{:>15}", contender->title);
  for (const Workload& workload : Workloads()) {
    text += Format("\n{:16}", workload.kernel);
    for (const Contender* contender : columns) {
      text += Format("{:15.3f}", Time(*contender, workload.kernel));
    }
  }
  text += Format("\n\n{}\n{}\n{}\n{}\n{}, on compute-bound kernels\n",
                 Ratio(unchecked, pocl), Ratio(avx2, pocl),
                 Ratio(checked, unchecked), Ratio(oclgrind, checked),
                 Ratio(alone, unchecked, /*compute_bound=*/true));
  text += Format(
      "empty launch: {:.2f} us checked, on a new stream; {:.2f} us on PoCL",
      Time(checked, "empty") / 1e3, Time(pocl, "empty") / 1e3);
  std::puts(text.c_str());
  return Agree(unchecked, pocl) && Agree(checked, pocl) && Agree(avx2, pocl) &&
                 Agree(alone, pocl)
             ? 0
             : 1;
}

}  // namespace
}  // namespace mgpu::bench

int main(int argc, char** argv) {
  return argc == 3 ? mgpu::bench::Serve(argv[1], argv[2])
                   : mgpu::bench::Compare();
}

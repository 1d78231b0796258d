// Runs the same kernels on mgpu, PoCL and Oclgrind, and compares their speed.
// The exit status is 1 if one fails or gives other results than PoCL.

#include <fnmatch.h>
#include <getopt.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "bench/kernels/contender.h"
#include "bench/kernels/engine.h"
#include "bench/kernels/results.h"
#include "bench/kernels/workloads.h"
#include "support/file.h"
#include "support/format.h"
#include "support/text.h"
#include "tools/abi/abi.h"
#include "tools/process/environment.h"

namespace mgpu::bench {
namespace {

constexpr char kUsage[] =
    R"(Usage: bazel run //bench/kernels -- [OPTION]... [KERNEL]...
A KERNEL may have wildcards, as in '*_sort'. With none, all run.

  --library=FILE  Time this build of libmgpu.so.
  --simd=LEVEL    avx512, avx2 or portable. The default is the best there is.
  --quick         One short round, without Oclgrind.
  --cpu-time      Compare processor time, which suffers less on a busy machine.
)";

struct Settings {
  std::string library = "./libmgpu.so";
  std::string simd = "auto";
  int rounds = 3;
  double seconds = 0.12;  // For each kernel, contender and round.
  bool has_oclgrind = true;
  bool uses_processor_time = false;
  std::vector<size_t> workloads;
};

using Contenders = std::array<Contender, kRoles>;

std::optional<Settings> Parse(int argc, char** argv) {
  constexpr option kOptions[] = {{"library", required_argument, nullptr, 'l'},
                                 {"simd", required_argument, nullptr, 's'},
                                 {"quick", no_argument, nullptr, 'q'},
                                 {"cpu-time", no_argument, nullptr, 'c'},
                                 {}};
  Settings settings;
  for (int name; (name = getopt_long(argc, argv, "", kOptions, nullptr)) > 0;) {
    if (name == 'l') {
      settings.library = std::filesystem::absolute(
          std::filesystem::path(tools::Variable("BUILD_WORKING_DIRECTORY")) /
          optarg);
    } else if (name == 's') {
      settings.simd = optarg;
    } else if (name == 'q') {
      settings.rounds = 1;
      settings.seconds = 0.03;
      settings.has_oclgrind = false;
    } else if (name == 'c') {
      settings.uses_processor_time = true;
    } else {
      return std::nullopt;
    }
  }
  for (size_t i = 0; i < Workloads().size(); ++i) {
    const std::string kernel(Workloads()[i].kernel);
    if (optind == argc ||
        std::any_of(argv + optind, argv + argc, [&](const char* pattern) {
          return fnmatch(pattern, kernel.c_str(), 0) == 0;
        })) {
      settings.workloads.push_back(i);
    }
  }
  if (!settings.workloads.empty()) return settings;
  std::fputs("No kernel has such a name.\n", stderr);
  return std::nullopt;
}

template <typename T>
T OrExit(Result<T> result) {
  if (result) return *std::move(result);
  std::fprintf(stderr, "%s\n", result.error().message.c_str());
  std::exit(EXIT_FAILURE);
}

std::string Source(const std::string& name) {
  return ReadFile("bench/kernels/" + name).value();
}

Contenders MakeContenders(const Settings& settings) {
  const auto opencl = [](const char* platform) {
    return [=] { return MakeOpenClEngine(platform, Source("kernels.cl")); };
  };
  const auto mgpu = [&](const char* name, tools::Environment variables) {
    variables.insert({{"MGPU_BACKEND", "sim"}, {"MGPU_SIMD", settings.simd}});
    return Contender(name, variables, [&] {
      return MakeMgpuEngine(OrExit(tools::Abi::Load(settings.library)),
                            Source("kernels.ptx"), Source("unoptimized.ptx"));
    });
  };
  return {
      Contender("PoCL", {}, opencl("Portable")),
      mgpu("unchecked", {{"MGPU_CHECK", "off"}}),
      mgpu("checked", {{"MGPU_CHECK", "error"}}),
      mgpu("one-thread", {{"MGPU_CHECK", "error"}, {"MGPU_THREADS", "1"}}),
      Contender("Oclgrind",
                {{"OCL_ICD_VENDORS", "/usr/lib/oclgrind/liboclgrind-rt-icd.so"},
                 {"OCLGRIND_DATA_RACES", "1"}},
                opencl("Oclgrind"))};
}

// The contenders take turns, so that a slow minute slows them all. Returns
// false if one fails.
bool Compete(Contenders& contenders, const Settings& settings, size_t index,
             Row& row) {
  const Workload& workload = Workloads()[index];
  row.kernel = workload.kernel;
  std::string reference;
  for (int role = kPocl; role < kRoles; ++role) {
    const size_t size = role == kOclgrind ? workload.small_size : workload.size;
    if (role == kOclgrind && (size == 0 || !settings.has_oclgrind)) continue;
    const Result<Measurement> result =
        contenders[role].Measure(index, size, settings.seconds);
    if (result && role == kPocl) reference = result->output;
    if (!result || (role != kOclgrind &&
                    !Agree(workload.input, result->output, reference))) {
      std::fputs(
          Format("{}, {}: {}\n", workload.kernel, contenders[role].name(),
                 result ? "wrong result" : result.error().message)
              .c_str(),
          stderr);
      return false;
    }
    const double scale = std::pow(1.0 * workload.size / size, workload.power);
    const auto [elapsed, processor] = result->times;
    row.times[role].KeepBest(
        {scale * (settings.uses_processor_time ? processor : elapsed),
         scale * processor});
  }
  return true;
}

std::string DescribeProcessor() {
  std::map<std::string, std::string> facts;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const std::vector<std::string_view> parts = Split(line, ':');
    facts.emplace(Trim(parts.front()), Trim(parts.back()));
  }
  const bool has_avx512 = facts["flags"].find("avx512f") != std::string::npos;
  return Format("{} threads of {} (family {}, model {}, {} AVX-512)",
                std::thread::hardware_concurrency(), facts["model name"],
                facts["cpu family"], facts["model"],
                has_avx512 ? "with" : "without");
}

int Compare(const Settings& settings) {
  Contenders contenders = MakeContenders(settings);
  std::vector<Row> rows(settings.workloads.size());
  bool all_agree = true;
  for (int round = 0; round < settings.rounds && all_agree; ++round) {
    for (size_t i = 0; i < rows.size(); ++i) {
      all_agree &=
          Compete(contenders, settings, settings.workloads[i], rows[i]);
    }
  }
  std::puts(Format("{} time on {}, with `--simd={}`:\n\n{}",
                   settings.uses_processor_time ? "Processor" : "Elapsed",
                   DescribeProcessor(), settings.simd, Tables(rows))
                .c_str());
  return all_agree ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace mgpu::bench

int main(int argc, char** argv) {
  if (const auto settings = mgpu::bench::Parse(argc, argv)) {
    return mgpu::bench::Compare(*settings);
  }
  std::fputs(mgpu::bench::kUsage, stderr);
  return 2;
}

// How fast PTX is parsed, and that the time grows in line with the text.
//
//   bazel run //bench/parse [-- FILE.ptx...]

#include <benchmark/benchmark.h>

#include <cstdint>
#include <fstream>
#include <iterator>
#include <string>

#include "runtime/format.h"
#include "sim/ptx/loader.h"

namespace mgpu::ptx {
namespace {

// One kernel, with four instructions, a label and fresh registers a step.
std::string Kernel(int64_t steps) {
  std::string text = Format(
      ".version 8.0\n.target sm_80\n.entry k(.param .u64 p) {{\n"
      ".reg .pred %p<{0}>;\n.reg .b32 %r<{0}>;\n.reg .b64 %rd<{0}>;\n",
      steps + 1);
  for (int64_t i = 0; i < steps; ++i) {
    text += Format(
        "$L{0}:\n\tld.global.u32 \t%r{1}, [%rd{0}+16];\n"
        "\tmad.wide.u32 \t%rd{1}, %r{1}, 4, %rd{0};\n"
        "\tsetp.lt.s32 \t%p{0}, %r{1}, %r{0};\n\t@%p{0} bra \t$L{0};\n",
        i, i + 1);
  }
  return text + "}\n";
}

void Parse(benchmark::State& state, const std::string& text) {
  while (state.KeepRunning()) {
    const auto module = ParseModule(text);
    if (!module) state.SkipWithError(module.error().message.c_str());
  }
  state.SetBytesProcessed(state.iterations() *
                          static_cast<int64_t>(text.size()));
}

void Steps(benchmark::State& state) { Parse(state, Kernel(state.range(0))); }
BENCHMARK(Steps)->RangeMultiplier(10)->Range(100, 100'000);

}  // namespace
}  // namespace mgpu::ptx

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (int i = 1; i < argc; ++i) {
    std::ifstream file(argv[i]);
    benchmark::RegisterBenchmark(
        argv[i], mgpu::ptx::Parse,
        std::string(std::istreambuf_iterator<char>(file), {}));
  }
  benchmark::RunSpecifiedBenchmarks();
}

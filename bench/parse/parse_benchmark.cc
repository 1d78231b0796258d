// How fast PTX is parsed, and that the time grows in line with the text.
//
//   bazel run //bench/parse [-- FILE.ptx...]

#include <benchmark/benchmark.h>

#include <cstdint>
#include <fstream>
#include <iterator>
#include <string>

#include "sim/ptx/parse/loader.h"
#include "support/format.h"

namespace mgpu::ptx {
namespace {

// A module is `before`, `item` for each number from 1, and `after`. The first
// two are formats: {0} is that number, {1} the one before, and {2} one past the
// last.
struct Shape {
  const char* name;
  const char* before;
  const char* item;
  const char* after;
};

constexpr Shape kShapes[] = {
    {"steps",
     ".entry k() {{ .reg .pred %p<{2}>; .reg .b32 %r<{2}>; .reg .b64 %rd<{2}>;",
     "$L{1}:\n\tld.global.u32 \t%r{0}, [%rd{1}+16];\n"
     "\tmad.wide.u32 \t%rd{0}, %r{0}, 4, %rd{1};\n"
     "\tsetp.lt.s32 \t%p{1}, %r{0}, %r{1};\n\t@%p{1} bra \t$L{1};\n",
     "}"},
    {"kernels", "", ".entry k{0}(.param .u64 p) {{ ret; }}\n", ""},
    {"functions", ".func f0();", ".func f{0}() {{ call f{1}; ret; }}\n", ""},
    {"globals", ".global .u64 g0;", ".global .u64 g{0} = generic(g{1});\n", ""},
    {"scopes", ".entry k() {{", "{{ .reg .pred p; L: @p bra L; }}\n", "}"},
    {"lines", ".entry k() {{",
     ".file {0} \"f{0}.cu\"\n"
     ".loc {0} 1 1, function_name f, inlined_at {1} 1 1\ntrap;\n",
     "}"},
};

std::string Text(const Shape& shape, int64_t items) {
  std::string text = ".version 8.0\n.target sm_80\n";
  for (int64_t i = 0; i <= items; ++i) {
    text += Format(fmt::runtime(i == 0 ? shape.before : shape.item), i, i - 1,
                   items + 1);
  }
  return text + shape.after;
}

void Parse(benchmark::State& state, const std::string& text) {
  while (state.KeepRunning()) {
    const auto module = ParseModule(text);
    if (!module) state.SkipWithError(module.error().message.c_str());
  }
  state.SetBytesProcessed(state.iterations() *
                          static_cast<int64_t>(text.size()));
}

void Grow(benchmark::State& state, const Shape& shape) {
  Parse(state, Text(shape, state.range(0)));
  state.SetItemsProcessed(state.iterations() * state.range(0));
}

}  // namespace
}  // namespace mgpu::ptx

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (const auto& shape : mgpu::ptx::kShapes) {
    benchmark::RegisterBenchmark(shape.name, mgpu::ptx::Grow, shape)
        ->RangeMultiplier(10)
        ->Range(100, 100'000);
  }
  for (int i = 1; i < argc; ++i) {
    std::ifstream file(argv[i]);
    benchmark::RegisterBenchmark(
        argv[i], mgpu::ptx::Parse,
        std::string(std::istreambuf_iterator<char>(file), {}));
  }
  benchmark::RunSpecifiedBenchmarks();
}

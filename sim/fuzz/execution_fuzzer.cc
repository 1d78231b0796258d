// Whatever the parser accepts is refused, faults with a finding, or runs; and
// it never touches memory that it was not given.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "sim/exec/interpreter.h"
#include "sim/exec/testing/harness.h"
#include "sim/fuzz/fuzzer.h"
#include "sim/ptx/loader.h"
#include "sim/ptx/module.h"

namespace mgpu::fuzz {
namespace {

namespace exec = sim::exec;

// A kernel need not end.
constexpr int kQuanta = 2;

void Run(std::string_view text, const ptx::Function& kernel) {
  // The text's length picks among the ways to run it.
  const std::vector<Simd> choices = exec::AvailableSimd();
  exec::Harness harness(choices[text.size() % choices.size()]);
  if (text.size() % 5 == 0) harness.seed = text.size();
  harness.kernel = kernel.name;
  const uint32_t threads = text.size() % 7 == 0 ? 37 : 128;

  std::vector<uint32_t> words(1024);
  for (uint32_t i = 0; i < words.size(); ++i) words[i] = i * i * 0x9E3779B1;
  const std::vector<exec::Argument> arguments(kernel.parameters.size(),
                                              harness.Upload(words));
  const auto launch = harness.Start(
      text, {.grid = {2}, .block = {threads}, .shared_bytes = 64}, arguments);
  if (!launch) {
    Require(!launch.error().message.empty(), "a refusal says why");
    return;
  }
  for (int i = 0; i < kQuanta; ++i) {
    const exec::Launch::State state = (*launch)->Run();
    if (state == exec::Launch::State::kFinished) return;
    if (state == exec::Launch::State::kFaulted) {
      Require(!(*launch)->finding().summary.empty(), "a fault says why");
      return;
    }
  }
}

}  // namespace
}  // namespace mgpu::fuzz

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const auto module = mgpu::ptx::ParseModule(text);
  if (!module) return -1;  // Keeps it out of the corpus.
  for (const mgpu::ptx::Function& function : (*module)->functions) {
    if (function.is_kernel) mgpu::fuzz::Run(text, function);
  }
  return 0;
}

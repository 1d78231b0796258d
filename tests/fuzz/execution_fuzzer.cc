// Whatever the parser accepts is refused, faults with a finding, or runs; and
// it never touches memory that it was not given. The kernel checker watches.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "runtime/finding.h"
#include "runtime/testing/collecting_sink.h"
#include "sim/check/kernel/kernel_checker.h"
#include "sim/check/shadow/footprint.h"
#include "sim/check/shadow/initialized_bytes.h"
#include "sim/kernel/launch.h"
#include "sim/ptx/parse/loader.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/testing/harness.h"
#include "tests/fuzz/fuzzer.h"

namespace mgpu::fuzz {
namespace {

// A kernel need not end.
constexpr int kQuanta = 2;

void CheckFootprint(sim::KernelChecker& checker) {
  for (const sim::BufferFootprint& touched : checker.TakeFootprint()) {
    for (const sim::BufferFootprint::Site& site : touched.sites) {
      Require(site.hull.end <= touched.buffer->size(),
              "a footprint lies within its buffer");
    }
  }
}

void Run(std::string_view text, const sim::ptx::Function& kernel) {
  // The text's length picks among the ways to run it.
  const std::vector<Simd> choices = sim::ptx::AvailableSimd();
  sim::ptx::Harness harness(choices[text.size() % choices.size()]);
  if (text.size() % 5 == 0) harness.seed = text.size();
  harness.kernel = kernel.name;
  CollectingSink sink;
  sim::KernelChecker checker(sink, {});
  // Some paths of the machine are only for a launch without an observer.
  if (text.size() % 11 != 0) harness.observer = &checker;
  const uint32_t threads = text.size() % 7 == 0 ? 37 : 128;

  std::vector<uint32_t> words(1024);
  for (uint32_t i = 0; i < words.size(); ++i) words[i] = i * i * 0x9E3779B1;
  const uint64_t data = harness.Upload(words);
  // The last quarter counts as uninitialized.
  harness.buffer(data).Attached<sim::InitializedBytes>().Mark({0, 3072});
  const std::vector<sim::ptx::Argument> arguments(kernel.parameters.size(),
                                                  data);
  const auto launch = harness.Start(
      text, {.grid = {2}, .block = {threads}, .shared_bytes = 64}, arguments);
  if (!launch) {
    Require(!launch.error().message.empty(), "a refusal says why");
    return;
  }
  using enum sim::Launch::State;
  sim::Launch::State state = kRunnable;
  for (int i = 0; i < kQuanta && state != kFinished && state != kFaulted; ++i) {
    if (i > 0) CheckFootprint(checker);
    state = (*launch)->Run();
  }
  Require(state != kFaulted ||
              !((*launch)->finding().subject + (*launch)->finding().summary)
                   .empty(),
          "a fault says why");
  checker.Finish();
  CheckFootprint(checker);
  for (const Finding& finding : sink.findings()) {
    Require(
        !(finding.subject + finding.summary).empty() && !finding.notes.empty(),
        "a finding says what and where");
  }
}

}  // namespace
}  // namespace mgpu::fuzz

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const auto module = mgpu::sim::ptx::ParseModule(text);
  if (!module) return -1;  // Keeps it out of the corpus.
  for (const mgpu::sim::ptx::Function& function : (*module)->functions) {
    if (function.is_kernel) mgpu::fuzz::Run(text, function);
  }
  return 0;
}

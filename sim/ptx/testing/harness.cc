#include "sim/ptx/testing/harness.h"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sim/device/chips.h"
#include "sim/machine/simd/simd.h"
#include "sim/ptx/loaded_module.h"
#include "sim/ptx/parse/loader.h"
#include "sim/ptx/program.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

constexpr std::string_view kHeader =
    ".version 8.7 .target sm_90a .address_size 64 ";

std::string Describe(Kind kind, std::string_view message) {
  return Format("{}: {}", KindName(kind), message);
}

}  // namespace

Harness::Harness(Simd simd, int threads)
    : options_{.threads = threads, .simd = simd},
      output_(std::tmpfile()),
      memory_(options_),
      machine_(options_, output_) {}

Harness::~Harness() { std::fclose(output_); }

uint64_t Harness::Allocate(uint64_t bytes, BufferKind kind) {
  return memory_.Allocate({kind, bytes}).value()->address();
}

Buffer& Harness::buffer(uint64_t address) {
  return *memory_.Find(address, 1).buffer;
}

Result<std::unique_ptr<Launch>> Harness::Start(
    std::string_view ptx, LaunchConfig config,
    const std::vector<Argument>& arguments) {
  std::string text(ptx.find(".version") == std::string_view::npos ? kHeader
                                                                  : "");
  MGPU_ASSIGN_OR_RETURN(const auto parsed, ParseModule(text.append(ptx)));
  MGPU_ASSIGN_OR_RETURN(const VectorOps* own, machine_.vectors());
  const auto program = std::make_shared<Program>(
      parsed, kSm90, vectors != nullptr ? *vectors : *own);
  std::string_view name = kernel;
  for (const Function& function : parsed->functions) {
    if (kernel.empty() && function.is_kernel) name = function.name;
  }
  MGPU_ASSIGN_OR_RETURN(const uint32_t index, program->FindKernel(name));
  MGPU_ASSIGN_OR_RETURN(const auto module,
                        LoadProgram(program, machine_, memory_, 0));
  MGPU_ASSIGN_OR_RETURN(const auto function, module->Find(name));

  const std::vector<uint32_t>& parameters = parsed->functions[index].parameters;
  std::vector<Argument> padded = arguments;
  std::vector<void*> pointers(parameters.size());
  for (size_t i = 0; i < std::min(parameters.size(), padded.size()); ++i) {
    padded[i].bytes.resize(parsed->variables[parameters[i]].size);
    pointers[i] = padded[i].bytes.data();
  }
  if (config.extra == nullptr && config.params == nullptr)
    config.params = pointers.data();
  MGPU_ASSIGN_OR_RETURN(auto launch, function->Prepare(config));
  if (sink != nullptr) launch->ReportTo(*sink);
  launch->Start(view_.emplace(memory_), observer, seed);
  return launch;
}

std::string Harness::Run(std::string_view ptx, LaunchConfig config,
                         const std::vector<Argument>& arguments) {
  const Result<std::unique_ptr<Launch>> launch = Start(ptx, config, arguments);
  if (!launch) return Describe(launch.error().kind, launch.error().Text());
  Launch::State state;
  do {
    state = (*launch)->Run();
  } while (state == Launch::State::kRunnable ||
           state == Launch::State::kPolling);
  if (state == Launch::State::kFinished) return "";
  if (state == Launch::State::kParkedOnHost) {
    return Describe(Kind::kDeadlock, "it waits for the host");
  }
  finding_ = (*launch)->finding();
  return Describe(
      finding_.kind,
      finding_.subject +
          (finding_.subject.empty() || finding_.summary.empty() ? "" : ": ") +
          finding_.summary);
}

std::string Harness::Output() {
  std::string text(std::ftell(output_), '\0');
  std::fseek(output_, 0, SEEK_SET);
  text.resize(std::fread(text.data(), 1, text.size(), output_));
  std::fseek(output_, 0, SEEK_END);
  return text;
}

std::vector<Simd> AvailableSimd() {
  std::vector<Simd> sets = {Simd::kAvx512, Simd::kAvx2, Simd::kPortable};
  std::erase_if(sets, [](Simd set) { return !FindVectorOps(set); });
  return sets;
}

}  // namespace mgpu::sim::ptx

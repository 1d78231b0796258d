#include "sim/ptx/register_limit.h"

#include <algorithm>
#include <chrono>
#include <string>

#include "runtime/image/ptxas.h"
#include "runtime/report/output.h"
#include "sim/ptx/parse/target.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

constexpr uint32_t kMaxThreadRegisters = 255;
constexpr std::chrono::seconds kPatience(20);

// A thread gets its registers in eights, and a block its warps in fours.
constexpr uint32_t kRegisterUnit = 8;
constexpr uint32_t kThreadUnit = 128;

uint32_t RoundUp(uint32_t count, uint32_t unit) {
  return (count + unit - 1) / unit * unit;
}

uint32_t MostThreads(const Chip& chip, uint32_t registers) {
  return chip.max_block_registers / RoundUp(registers, kRegisterUnit) /
         kThreadUnit * kThreadUnit;
}

bool Fits(const Chip& chip, uint32_t threads, uint32_t registers) {
  return registers == 0 || threads <= MostThreads(chip, registers);
}

// If the kernel and all that it may call kept every value in a register.
uint32_t RegistersIfNoneIsReused(const Module& module, const Function& kernel) {
  uint64_t words = 0;
  for (const Function& function : module.functions) {
    if (function.is_kernel && &function != &kernel) continue;
    for (const RegisterDeclaration& declared : function.registers) {
      if (declared.type != Type::kPred)
        words += (SizeOf(declared.type) + 3) / 4;
    }
  }
  return std::min<uint64_t>(words, kMaxThreadRegisters);
}

std::optional<uint32_t> AskPtxas(const Module& module, const Function& kernel,
                                 const Chip& chip) {
  const std::optional<std::string> ptxas = FindPtxas();
  if (!ptxas) return std::nullopt;
  // A target like sm_90a assembles only for itself.
  const bool own_target = DigitsOf(module.target) >= chip.version &&
                          module.target.starts_with("sm_");
  return CountRegisters(*ptxas, module.text, std::string(kernel.name),
                        std::string(own_target ? module.target : chip.name),
                        kPatience);
}

}  // namespace

Status RegisterLimit::Check(const Module& module, const Function& kernel,
                            const Chip& chip, uint32_t threads) {
  const LaunchBounds& bounds = kernel.bounds;
  // ptxas makes a kernel fit the block that it declares.
  if (!bounds.max_registers &&
      (bounds.max_threads || bounds.required_threads)) {
    return {};
  }
  if (Fits(chip, threads,
           std::min(bounds.max_registers.value_or(UINT32_MAX),
                    kMaxThreadRegisters))) {
    return {};
  }
  std::call_once(asked_, [&] {
    registers_ = AskPtxas(module, kernel, chip);
    most_registers_ = RegistersIfNoneIsReused(module, kernel);
  });
  if (!registers_ && !Fits(chip, threads, most_registers_)) {
    NoteUnchecked(
        "whether a large block has enough registers, because no ptxas gave "
        "their number. Set CUDA_HOME to a CUDA Toolkit that knows the chip");
  }
  if (!registers_ || Fits(chip, threads, *registers_)) return {};
  return Fail(Kind::kInvalidArgument,
              "kernel {} needs {} registers for each thread, so a block of {} "
              "threads is past the {} registers that {} has for one",
              QuotedSymbol(kernel.name), *registers_, threads,
              chip.max_block_registers, chip.name)
      .WithAdvice(Format(
          "Launch at most {} threads in a block, or declare the block's size "
          "so that ptxas makes the kernel fit: known_block_size, "
          "__launch_bounds__ or .maxntid.",
          MostThreads(chip, *registers_)));
}

}  // namespace mgpu::sim::ptx

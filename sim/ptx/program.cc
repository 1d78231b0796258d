#include "sim/ptx/program.h"

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "sim/ptx/isa/families.h"
#include "sim/ptx/lower/compile.h"
#include "sim/ptx/lower/kernel_builder.h"
#include "support/format.h"

namespace mgpu::sim::ptx {

Program::Program(std::shared_ptr<const Module> module, const Chip& chip,
                 const VectorOps& vectors)
    : module_(std::move(module)),
      chip_(chip),
      vectors_(vectors),
      constants_(LayOutConstants(*module_)),
      lowered_(module_->functions.size()) {}

Result<const Code*> Program::Lower(uint32_t kernel) const {
  Lowered& lowered = lowered_[kernel];
  std::call_once(lowered.once, [&] {
    lowered.code = CompileKernel(*module_, kernel, chip_, vectors_, Families(),
                                 constants_);
  });
  if (!lowered.code) return Failure(lowered.code.error());
  return lowered.code->get();
}

Status Program::CheckRegisters(uint32_t kernel, uint32_t threads) const {
  return lowered_[kernel].registers.Check(*module_, module_->functions[kernel],
                                          chip_, threads);
}

Result<uint32_t> Program::FindKernel(std::string_view name) const {
  constexpr int kMaxNames = 8;
  const auto is_kernel = [](const Function& function) {
    return function.is_kernel && function.is_defined;
  };
  const std::optional<uint32_t> index = module_->FindFunction(name);
  if (index && is_kernel(module_->functions[*index])) return *index;
  std::string names;
  int count = 0;
  for (const Function& function : module_->functions) {
    if (!is_kernel(function) || ++count > kMaxNames) continue;
    names += (count == 1 ? "" : ", ") + QuotedSymbol(function.name);
    // A caller must ask for it by its symbol.
    if (Demangle(function.name) != function.name) {
      names += Format(" ({})", Printable(function.name));
    }
  }
  if (count > kMaxNames) names += Format(" and {} more", count - kMaxNames);
  return Fail(Kind::kInvalidArgument, "the module has no kernel {}",
              QuotedSymbol(name))
      .WithAdvice(Format("It has {}.", count == 0 ? "none at all" : names));
}

}  // namespace mgpu::sim::ptx

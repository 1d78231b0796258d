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

namespace mgpu::sim::exec {

Kernel::Kernel(const Program& program, uint32_t index)
    : program_(program), index_(index) {}
Kernel::~Kernel() = default;

const ptx::Function& Kernel::function() const {
  return program_.module().functions[index_];
}

Result<const Code*> Kernel::code() const {
  std::call_once(decoded_, [this] {
    Result<std::unique_ptr<Code>> code =
        CompileKernel(program_.module(), index_, program_.vectors_, Families(),
                      program_.constants());
    if (code) {
      code_ = *std::move(code);
    } else {
      code_ = Failure(std::move(code).error());
    }
  });
  if (!code_) return Failure(code_.error());
  return code_->get();
}

Program::Program(std::shared_ptr<const ptx::Module> module,
                 const VectorOps& vectors)
    : module_(std::move(module)),
      vectors_(vectors),
      constants_(LayOutConstants(*module_)) {
  for (uint32_t i = 0; i < module_->functions.size(); ++i)
    kernels_.emplace_back(*this, i);
}

Program::~Program() = default;

Result<const Kernel*> Program::FindKernel(std::string_view name) const {
  constexpr int kMaxNames = 8;
  const auto is_kernel = [](const ptx::Function& function) {
    return function.is_kernel && function.is_defined;
  };
  const std::optional<uint32_t> index = module_->FindFunction(name);
  if (index && is_kernel(module_->functions[*index])) return &kernels_[*index];
  std::string names;
  int count = 0;
  for (const ptx::Function& function : module_->functions) {
    if (!is_kernel(function) || ++count > kMaxNames) continue;
    names += (count == 1 ? "" : ", ") + Quote(function.name);
  }
  if (count > kMaxNames) names += Format(" and {} more", count - kMaxNames);
  return Fail(Kind::kInvalidArgument, "the module has no kernel {}\nIt has {}.",
              Quote(name), count == 0 ? "none at all" : names);
}

}  // namespace mgpu::sim::exec
